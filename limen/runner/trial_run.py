"""One trial, from its journalled intent to its journalled outcome."""

from contextlib import suppress
from dataclasses import replace

from limen.core import events
from limen.core.devices import Prompt, Screen
from limen.core.errors import DeviceFault, Interrupted
from limen.core.trial import Delivery, Miss, Response, Trial
from limen.runner.record import Record
from limen.runner.room import Room
from limen.runner.supervisor import Supervisor


class TrialRun:
    def __init__(
        self, trial: Trial, block_start_s: float, room: Room, record: Record, supervisor: Supervisor
    ) -> None:
        self._trial = trial
        self._block_start_s = block_start_s
        self._room = room
        self._record = record
        self._supervisor = supervisor
        self._protocol = record.plan.protocol
        self._delivery: Delivery | None = None
        self._given: Response | Miss | None = None
        self.rest_s = 0.0  # when the stimulus was over

    def run(self, onset_s: float, answer_by_s: float) -> Response | Miss:
        self._record.add(events.Presented, trial=self._trial)
        try:
            self._present(onset_s)
            self._collect(answer_by_s)
        except (Interrupted, DeviceFault) as cause:
            self._room.presenter.halt()  # before the disk is touched
            with suppress(DeviceFault):
                self._room.cue.silence()
            self._finish(self._last_call(), str(cause))  # an answer given just before still counts
            raise
        answer = self._last_call() or Miss("no answer in time")
        try:
            if isinstance(answer, Response):
                self._supervisor.mark("response")
        finally:  # a failed marker must not cost the answer
            self._finish(answer)
        return answer

    def _present(self, onset_s: float) -> None:
        room, cue_s = self._room, self._protocol.timing.cue_s
        self._supervisor.until(room.clock.now_s())  # a stop may have come during the write
        if cue_s:
            room.cue.start_at(onset_s - cue_s)
        self._delivery = room.presenter.present(self._trial, onset_s, self._supervisor)
        self.rest_s = room.clock.now_s()
        if cue_s:
            room.cue.silence()
        room.responder.perceive(self._trial, self._delivery, self._time_in_block_s(self._delivery))

    def _collect(self, answer_by_s: float) -> None:
        trial, protocol, supervisor = self._trial, self._protocol, self._supervisor
        prompt = Prompt(
            trial.attempt,
            protocol.conditions[trial.condition].question or protocol.wording.question,
            protocol.answers(trial.condition),
            trial.scale,
            protocol.wording.confidence_labels,
        )
        if protocol.timing.response_timeout_s:
            answer_by_s = min(answer_by_s, self.rest_s + protocol.timing.response_timeout_s)
        supervisor.prompt, supervisor.entered_answer = prompt, None
        self._room.responder.ask(prompt)
        self._record.publish("running", prompt=prompt)
        supervisor.wait_for(self._answer, answer_by_s)

    def _answer(self) -> Response | Miss | None:
        if self._given is None and self._supervisor.prompt:
            self._given = self._room.responder.answer() or self._supervisor.entered_answer
        return self._given

    def _last_call(self) -> Response | Miss | None:
        """With no answer yet, close the prompt and look once more, so that none slips between."""
        if not self._answer() and self._supervisor.prompt:
            with suppress(DeviceFault):
                self._room.responder.show(Screen("dark"))
        return self._answer()

    def _time_in_block_s(self, delivery: Delivery) -> float:
        return round(delivery.onset_s - self._block_start_s, 6)

    def _finish(self, answer: Response | Miss | None, cause: str = "") -> None:
        self._supervisor.prompt = None
        outcome: dict[str, object]
        if isinstance(answer, Response):
            outcome = {"status": "answered", "response": answer}
        elif answer:
            outcome = {"status": "missed", "reason": answer.reason}
        else:
            outcome = {"status": "interrupted", "reason": cause}
        if delivery := self._delivery:
            outcome["time_s"] = self._time_in_block_s(delivery)
            onset_s = self._record.session_time_s(delivery.onset_s)
            outcome["delivery"] = replace(delivery, onset_s=onset_s)
        self._record.add(events.Finished, attempt=self._trial.attempt, **outcome)
        self._supervisor.journal_markers()
        self._room.responder.show(Screen("dark"))
