"""No noise at all, for rehearsals."""

from limen.core.devices import Cue, CueSettings, Setup


class SilentCue(Cue):
    def start_at(self, start_s: float) -> None:
        pass

    def silence(self) -> None:
        pass


class SimulatedSoundSettings(CueSettings):
    def open(self, setup: Setup) -> Cue:
        return SilentCue()


SETTINGS = SimulatedSoundSettings
