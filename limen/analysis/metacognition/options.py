"""The options of the meta-d′ model."""

from typing import Literal

from pydantic import Field

from limen.analysis.metacognition.cells import MOST_RATINGS
from limen.analysis.noise import NoiseName
from limen.analysis.options import ColumnNames
from limen.core.settings import Settings


class MetadOptions(Settings):
    method: Literal["ml"] = "ml"
    criterion: Literal["absolute", "relative"] = "absolute"
    padding: float | None = Field(None, ge=0, le=10)
    ratings: int | None = Field(None, ge=2, le=MOST_RATINGS)
    levels: Literal["proportional", "pooled"] = "proportional"
    response_specific: bool = False
    s: float = Field(1.0, ge=0.1, le=10)
    distribution: NoiseName = "normal"
    trial_covariates: ColumnNames = ()
    criteria: bool = False
