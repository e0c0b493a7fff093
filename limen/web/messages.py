"""All that each page may send. Anything else closes its link."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

Seconds = Annotated[float, Field(ge=0, le=1e7)]


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    id: int  # comes back in the acknowledgement


class Answer(_Message):
    type: Literal["answer"]
    attempt: int
    choice: Literal[-1, 1]
    confidence: float | None
    response_time_s: Seconds | None = None
    confidence_time_s: Seconds | None = None


class Missed(_Message):
    type: Literal["missed"]
    attempt: int


class Ready(_Message):
    type: Literal["ready", "continue"]
    view: int


class Stop(_Message):
    type: Literal["stop"]


class Order(_Message):
    type: Literal["engage", "pause", "resume", "void", "note", "end"]
    text: str = Field("", max_length=2000)
    attempt: int | None = None


class Blind(_Message):
    type: Literal["blind"]
    is_on: bool


FromTablet = Answer | Missed | Ready | Stop
FromConsole = Answer | Missed | Stop | Order | Blind

FROM_TABLET: TypeAdapter[FromTablet] = TypeAdapter(
    Annotated[FromTablet, Field(discriminator="type")]
)
FROM_CONSOLE: TypeAdapter[FromConsole] = TypeAdapter(
    Annotated[FromConsole, Field(discriminator="type")]
)
