"""The rig file: the devices in one room, with their addresses and limits."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import PrivateAttr, SerializeAsAny

from limen.configs import read_config
from limen.core.devices import CueSettings, MarkerSettings, PresenterSettings
from limen.core.document import parse_document, validate
from limen.core.errors import InputError
from limen.core.settings import Kinds, Settings
from limen.hardware.responders import ResponderSettings

AnyPlatform = Annotated[
    SerializeAsAny[PresenterSettings], Kinds("limen.hardware.platforms", "driver").validator
]
AnyDisplay = Annotated[
    SerializeAsAny[PresenterSettings], Kinds("limen.hardware.displays", "driver").validator
]
AnySound = Annotated[
    SerializeAsAny[CueSettings], Kinds("limen.hardware.sounds", "driver").validator
]
AnyMarker = Annotated[
    SerializeAsAny[MarkerSettings], Kinds("limen.hardware.markers", "driver").validator
]


class Rig(Settings):
    name: str
    description: str = ""
    platform: AnyPlatform | None = None
    display: AnyDisplay | None = None
    responder: ResponderSettings = ResponderSettings()
    sound: AnySound | None = None
    markers: tuple[AnyMarker, ...] = ()

    _text: str = PrivateAttr("")

    @property
    def text(self) -> str:
        """The file as it was written."""
        return self._text

    def presenter(self, device: Literal["platform", "display"]) -> PresenterSettings:
        settings = self.platform if device == "platform" else self.display
        if settings is None:
            raise InputError(
                f"The protocol needs a {device}, and the rig '{self.name}' has none. "
                f"Add a '{device}' section to the rig file; 'limen init' has examples."
            )
        return settings


def load_rig(name_or_path: str | Path) -> Rig:
    file = read_config("rig", name_or_path)
    rig = validate(Rig, parse_document(file.text, file.source), file.source)
    rig._text = file.text
    return rig
