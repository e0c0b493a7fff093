"""A run through the real loop and a simulated rig, for what a study's instant runs leave out."""

from dataclasses import dataclass, field
from math import inf

from limen.core.clock import VirtualClock
from limen.core.controls import Controls
from limen.core.devices import Presenter, Setup
from limen.core.events import Event, Finished
from limen.experiments.duration import ANSWER_TIME_S
from limen.experiments.plan import Plan
from limen.experiments.protocol import Protocol
from limen.hardware.rig import Rig
from limen.runner.listeners import Listener
from limen.runner.loop import TrialLoop
from limen.runner.record import Record
from limen.runner.room import Room
from limen.runner.simulated_responder import SimulatedResponder
from limen.runner.spec import DRY_RUN_SUBJECT, SessionSpec
from limen.runner.study.runs import Design


@dataclass
class Rehearsal(Listener):
    """Also stands in for the journal, keeping the events in memory."""

    presenter: Presenter
    events: list[Event]
    # The farthest from neutral along any one axis, by unit.
    excursions: dict[str, float] = field(default_factory=dict)

    def append(self, event: Event) -> None:
        self.events.append(event)

    def on_event(self, event: Event) -> None:
        for key, value in self.presenter.status().items() if isinstance(event, Finished) else ():
            unit = key.rpartition("_")[2]
            if unit in ("deg", "cm") and isinstance(value, float):
                self.excursions[unit] = max(self.excursions.get(unit, 0.0), abs(value))

    @property
    def duration_s(self) -> float:
        return self.events[-1].t_s


def rehearse(design: Design, run: int, rig: Rig) -> Rehearsal:
    """Raises `InputError` if the protocol does not fit the rig."""
    protocol, seed = _with_observers_of(design, run), design.run_seed(run)
    spec = SessionSpec(protocol, rig, DRY_RUN_SUBJECT, seed, dry_run=True, responder="simulated")
    spec.check()
    clock = VirtualClock()
    presenter = spec.presenter_settings.open_simulated(Setup(clock, protocol.demands(), seed))
    rehearsal = Rehearsal(presenter, [spec.to_journal("01")])
    timing = protocol.timing
    # A person hurries for a deadline. An observer who did not would miss every trial.
    answer_time_s = 0 if timing.period_s else min(ANSWER_TIME_S, timing.response_timeout_s or inf)
    room = Room(clock, presenter, SimulatedResponder(protocol, seed, clock, answer_time_s))
    TrialLoop(room, Record(rehearsal, Plan(protocol, seed), clock, rehearsal), Controls()).run()
    presenter.close()
    return rehearsal


def _with_observers_of(design: Design, run: int) -> Protocol:
    conditions = {
        name: design.protocol.conditions[name].model_copy(update={"observer": observer})
        for name, observer in design.observers(run).items()
    }
    return design.protocol.model_copy(update={"conditions": conditions})
