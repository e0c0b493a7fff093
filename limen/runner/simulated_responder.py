"""The protocol's simulated observers, answering as a person would."""

from limen.core.clock import Clock
from limen.core.devices import Prompt, Responder
from limen.core.trial import Delivery, Response, Trial
from limen.experiments.observers import RESPONSE_TIME_S
from limen.experiments.protocol import Protocol


class SimulatedResponder(Responder):
    def __init__(
        self, protocol: Protocol, seed: int, clock: Clock, answer_time_s: float = RESPONSE_TIME_S
    ) -> None:
        self._answer_time_s = answer_time_s
        self._protocol = protocol
        self._seed = seed
        self._clock = clock
        self._response: Response | None = None
        self._due_s = 0.0

    def perceive(self, trial: Trial, delivery: Delivery, time_s: float) -> None:
        # The delivered stimulus, not the commanded one, so that sign and unit errors show.
        observer = self._protocol.conditions[trial.condition].observer
        self._response = observer.respond(trial, delivery.stimulus, time_s, self._seed)

    def ask(self, prompt: Prompt) -> None:
        self._due_s = self._clock.now_s() + self._answer_time_s

    def answer(self) -> Response | None:
        return self._response if self._clock.now_s() >= self._due_s else None
