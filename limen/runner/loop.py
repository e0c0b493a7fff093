"""The trial loop: plain synchronous code, the same for a real session and a dry run."""

from contextlib import suppress
from math import inf

from limen.core import events
from limen.core.controls import Controls
from limen.core.devices import CUE_NOTICE_S, Screen
from limen.core.errors import DeviceFault, Interrupted
from limen.core.trial import Miss, Response, Trial
from limen.experiments.plan import Stage
from limen.runner.listeners import State
from limen.runner.record import Record
from limen.runner.room import Room
from limen.runner.supervisor import Supervisor
from limen.runner.trial_run import TrialRun

MISSES_BEFORE_PAUSING = 3
_RECENTRING_NOTICE_S = 1.5
_PREPARATION_S = 0.1  # kept free before a scheduled trial, to choose and prepare it


class TrialLoop:
    """Takes one step at a time, each chosen afresh, so that any wait can be broken off."""

    def __init__(self, room: Room, record: Record, controls: Controls) -> None:
        self._room = room
        self._record = record
        self._controls = controls
        self._plan = record.plan
        self._protocol = record.plan.protocol
        self.supervisor = Supervisor(room, record, controls)
        now_s = room.clock.now_s()
        self._rest_s = now_s  # the gap counts from here
        self._block_start_s = record.latest_block_start_s()
        self._block_end_s: float | None = now_s  # None while the presenter is in a block
        self._break_end_s: float | None = None
        self._briefing_given: tuple[str, str] | None = None  # phase and instructions
        self._misses_in_a_row = 0

    def run(self) -> None:
        """Until the plan is finished or someone ends the session."""
        supervisor = self.supervisor
        while supervisor.end_reason is None:
            try:
                supervisor.obey()
                if self._plan.stage is None:
                    break
                self._step(self._plan.stage)
            except (Interrupted, DeviceFault) as cause:
                self._room.presenter.halt()
                self._rest_s = self._room.clock.now_s()
                if isinstance(cause, DeviceFault):
                    supervisor.latch(cause)
        self._leave_block()
        reason = supervisor.end_reason or "all trials done"
        self._record.add(events.Ended, complete=self._plan.stage is None, reason=reason)
        self._record.publish("ended", reason)
        with suppress(DeviceFault):
            self._room.responder.show(Screen("end", self._protocol.wording.end))

    def _step(self, stage: Stage) -> None:
        if self.supervisor.may_engage():
            self._engage()
        elif hold := self.supervisor.hold():
            self._hold(*hold)
        elif self._break_end_s is not None or self._plan.is_break_due():
            self._take_break()
        elif self._briefing(stage) != self._briefing_given:
            self._brief(stage)
        elif self._plan.needs_new_block():
            self._begin_block(stage)
        else:
            self._next_trial(stage)

    def _engage(self) -> None:
        supervisor = self.supervisor
        self._record.add(events.Engaged, source=supervisor.engage_source)
        supervisor.engage_source = supervisor.fault = None
        self._record.publish("engaging")
        self._room.presenter.engage(supervisor)
        supervisor.is_engaged = True
        self._rest_s = self._room.clock.now_s()

    def _hold(self, state: State, message: str) -> None:
        supervisor, controls = self.supervisor, self._controls
        self._leave_block()
        self._record.publish(state, message)
        self._room.responder.show(Screen("message", self._protocol.wording.paused))
        needs_operator = state != "waiting"
        if not needs_operator:
            self._record.add(events.Paused, reason=message, source="rig")

        def has_changed() -> bool:
            if supervisor.may_engage() or supervisor.hold() != (state, message):
                return True
            if needs_operator and not controls.is_attended():
                supervisor.fail(supervisor.fault or f"the session was {state}, and the input ended")
            controls.is_awaited = needs_operator
            return supervisor.has_failed

        try:
            supervisor.wait_for(has_changed)
        finally:
            controls.is_awaited = False
        if not needs_operator and not supervisor.hold():
            self._record.add(events.Continued, source="rig")
        self._rest_s = self._room.clock.now_s()  # a full gap, so that no motion comes as a surprise

    def _take_break(self) -> None:
        now_s = self._room.clock.now_s()
        self._leave_block()
        if self._break_end_s is None:
            self._record.add(events.Rested, reason="break")
            self._break_end_s = now_s + self._protocol.breaks.duration_s
        screen = Screen("break", self._protocol.wording.rest, max(self._break_end_s - now_s, 0))
        self._record.publish("break", f"At least {screen.wait_s:.0f} s.")
        if self._await_dismissal(screen):
            self._break_end_s = None

    def _briefing(self, stage: Stage) -> tuple[str, str]:
        protocol = self._protocol
        texts = (protocol.conditions[name].instructions for name in stage.conditions)
        distinct = dict.fromkeys(text or protocol.wording.instructions for text in texts)
        return stage.phase, "\n\n".join(distinct)

    def _brief(self, stage: Stage) -> None:
        phase, text = briefing = self._briefing(stage)
        if phase == "test" and self._briefing_given == ("practice", text):
            text = self._protocol.wording.practice_over
        self._leave_block()
        self._record.publish("waiting", "The subject has the instructions.")
        if self._await_dismissal(Screen("instructions", text)):
            self._briefing_given = briefing

    def _await_dismissal(self, screen: Screen) -> bool:
        """False if a hold came first."""
        supervisor, room = self.supervisor, self._room
        earliest_s = room.clock.now_s() + screen.wait_s
        supervisor.is_told_to_carry_on = False
        room.responder.show(screen)
        supervisor.wait_for(
            lambda: (
                supervisor.hold()
                or supervisor.is_told_to_carry_on
                or (room.clock.now_s() >= earliest_s and room.responder.is_ready())
            )
        )
        self._rest_s = room.clock.now_s()
        return not supervisor.hold()

    def _begin_block(self, stage: Stage) -> None:
        clock, washout_s = self._room.clock, self._protocol.timing.washout_s
        washed_out_s = self._leave_block() + washout_s
        if self._plan.block and clock.now_s() < washed_out_s:
            self._record.add(events.Rested, reason="washout")
            self._record.publish("washout", f"{washed_out_s - clock.now_s():.0f} s to go.")
            self._room.responder.show(Screen("message", self._protocol.wording.rest))
            self.supervisor.wait_for(self.supervisor.hold, washed_out_s)
            return
        self._room.responder.show(Screen("dark"))
        self._record.add(events.BlockStarted, block=self._plan.block + 1)
        self._block_start_s = clock.now_s()
        self._enter_block(stage)

    def _enter_block(self, stage: Stage) -> None:
        if self._block_end_s is not None:
            self._block_end_s = None
            self._room.presenter.begin_block(stage.conditions, self._room.clock.now_s())

    def _leave_block(self) -> float:
        """Returns when the block was left."""
        if self._block_end_s is None:
            self._block_end_s = self._room.clock.now_s()
            self._room.presenter.end_block()
        return self._block_end_s

    def _next_trial(self, stage: Stage) -> None:
        room, plan, timing = self._room, self._plan, self._protocol.timing
        self._record.publish("running")
        room.responder.show(Screen("dark"))
        self._enter_block(stage)
        lead_s = timing.cue_s + CUE_NOTICE_S
        scheduled_s = plan.scheduled_time_s()
        if scheduled_s is None:
            onset_s = max(self._rest_s + timing.gap_s, room.clock.now_s() + lead_s)
            answer_by_s = inf
        else:
            onset_s = self._block_start_s + scheduled_s
            answer_by_s = onset_s + (timing.period_s or 0) - lead_s - _PREPARATION_S
        trial = plan.propose(round(onset_s - self._block_start_s, 6))
        if room.presenter.needs_recentring(trial):
            self._recentre()
            return
        room.presenter.prepare(trial)
        # After a void or a hold, the proposal is stale. Nothing has been shown, so start again.
        changes = self._record.count
        if self.supervisor.wait_for(
            lambda: self.supervisor.hold() or self._record.count != changes, onset_s - lead_s
        ):
            return
        # If we are late, the noise still needs most of its notice.
        notice_s = lead_s - CUE_NOTICE_S / 10 if timing.cue_s else 0.0
        onset_s = max(onset_s, room.clock.now_s() + notice_s)
        run = TrialRun(trial, self._block_start_s, room, self._record, self.supervisor)
        answer = run.run(onset_s, answer_by_s)
        self._rest_s = run.rest_s
        self._after_answer(trial, answer)

    def _recentre(self) -> None:
        room = self._room
        self._record.add(events.Rested, reason="re-centring")
        self._record.publish("re-centring")
        room.responder.show(Screen("message", self._protocol.wording.recentring))
        notice_end_s = room.clock.now_s() + _RECENTRING_NOTICE_S
        if not self.supervisor.wait_for(self.supervisor.hold, notice_end_s):
            room.presenter.recentre(self.supervisor)
            self._rest_s = room.clock.now_s()

    def _after_answer(self, trial: Trial, answer: Response | Miss) -> None:
        room, wording, timing = self._room, self._protocol.wording, self._protocol.timing
        self._record.publish("running")
        feedback_end_s = room.clock.now_s()
        if trial.phase == "practice" and trial.side and isinstance(answer, Response):
            text = wording.correct if answer.choice == trial.side else wording.incorrect
            room.responder.show(Screen("feedback", text))
            feedback_end_s += 0 if timing.period_s else timing.feedback_s
        self._misses_in_a_row = self._misses_in_a_row + 1 if isinstance(answer, Miss) else 0
        if self._misses_in_a_row >= MISSES_BEFORE_PAUSING and not timing.period_s:
            self._misses_in_a_row = 0
            self.supervisor.pause(f"{MISSES_BEFORE_PAUSING} misses in a row", "rig")
        self.supervisor.until(feedback_end_s)
        room.responder.show(Screen("dark"))  # the subject's stop needs the dark screen
        # A return left undone becomes an announced re-centring.
        if not self.supervisor.absence() and room.presenter.settle(self.supervisor):
            self._rest_s = room.clock.now_s()
