"""The `display` section of a rig file, whatever its driver."""

from collections.abc import Mapping

from limen.core.devices import Demand, Finding, Presenter, PresenterSettings, Setup
from limen.hardware.vision.demands import findings
from limen.hardware.vision.monitor import Monitor


class DisplaySettings(PresenterSettings, Monitor):
    def check_demands(self, demands: Mapping[str, Demand]) -> list[Finding]:
        return [each for name, demand in demands.items() for each in findings(self, name, demand)]

    def open_simulated(self, setup: Setup) -> Presenter:
        from limen.hardware.vision.simulated import SimulatedDisplay

        return SimulatedDisplay(self, setup)
