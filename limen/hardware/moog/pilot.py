"""The one state machine above all three interfaces. It decides every frame, and does no I/O.

A trajectory in progress always comes first, so the commanded pose never jumps. Everything else is
an *activity*: a generator that yields one command a frame, and runs only while the pose is still.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from limen.hardware.moog import messages
from limen.hardware.moog.codecs import E_STOP, POWERED, Codec, Command, Malformed, Reply, State
from limen.hardware.moog.contact import Contact
from limen.hardware.moog.messages import Close, Engage, Halt, Order, Play, Recording, Stop
from limen.hardware.moog.watch import SAMPLE_HZ, Watch
from limen.hardware.motion import Floats, trajectories
from limen.hardware.motion.mechanism import Mechanism, Trajectory

Activity = Iterator[Command]

PARKING_S, POWER_UP_S, RESET_S, RISING_S, ANSWER_S = 45, 20, 15, 40, 10
# Short, so that releasing an e-stop well after `engage` was typed starts nothing.
E_STOP_RESET_S = 3
SETTLING_S = 3
PAUSE_BEFORE_PARKING_S = 0.4
BLIND_PARKING_S = 3


class _Failed(Exception):
    """Ends an activity with a fault."""


@dataclass(frozen=True)
class Patience:
    reply_s: float
    heartbeat_s: float


class Pilot:
    def __init__(
        self, mechanism: Mechanism, codec: Codec, watch: Watch, patience: Patience, *, left_up: bool
    ) -> None:
        """`left_up` says that the last stream to this base ended without seeing it parked."""
        self._mechanism, self._codec, self._watch = mechanism, codec, watch
        self._patience = patience
        self._rate_hz = codec.rate_hz
        self._hold_at(codec.start_pose())
        self.contact = Contact(codec, patience.reply_s, left_up=left_up)
        self._activity = self._connecting(left_up)
        self._now_s = self._sent_s = 0.0
        self._count = 0  # frames so far
        self._heard_at = self._watched_at = 0  # frame counts, so our own stall blames nobody
        self._is_armed = self._is_engaging = self._is_inhibited = self._is_closing = False
        self._is_braking = False
        self._allowed_states: set[State] | None = None  # while set, all else is a fault
        self._fault: str | None = None
        self._accepted = self._finished = 0
        self._sends_s: list[float] | None = None  # these two are kept while a `Play` runs
        self._feedback: list[tuple[float, ...]] = []
        self._recording: Recording | None = None
        self.has_closed = False

    def receive(self, frames: list[bytes]) -> None:
        """All that has come from the base since the last frame went out."""
        reply = None
        for frame in frames:
            try:
                reply = self.contact.take(frame)
                self._check_reply(reply)
            except Malformed as problem:
                if self._allowed_states:
                    self._latch(f"The base sent a malformed reply: {problem}.")
        if reply and reply.feedback:
            self._take_feedback(reply.feedback)

    def _check_reply(self, reply: Reply) -> None:
        if self._allowed_states is None:
            return
        if reply.faults:
            self._latch(f"The base reports a fault: {', '.join(reply.faults)}.")
        elif reply.state not in self._allowed_states:
            self._latch(f"The base is unexpectedly {reply.state.value}.")
        elif self._is_armed and not (reply.in_dof_mode and reply.feedback):
            self._latch("The base sent a malformed reply: wrong mode, or no feedback.")

    def _take_feedback(self, feedback: Sequence[float]) -> None:
        """A reply is dated by the frame that drew it."""
        if self._sends_s is not None:
            self._feedback.append((self._sent_s, *feedback))
        if self._count - self._watched_at < self._rate_hz / SAMPLE_HZ - 0.5:
            return
        self._watched_at = self._count
        self._watch.note(self._sent_s, feedback)
        if self._is_armed and (how := self._watch.stray(self._base(), feedback)):
            self._latch(f"The platform strayed from its command: {how}.")

    def obey(self, order: Order) -> None:
        self._heard_at = self._count
        if self._is_closing:
            return
        if isinstance(order, Halt | Engage | Play):
            self._accepted = order.number
        match order:
            case Stop() | Halt():
                self._is_inhibited = isinstance(order, Stop)
                if self.contact.reply:
                    self._switch_to(self._coming_to_rest())
            case Close():
                self._is_closing = True
                self._switch_to(self._closing(self._is_armed), disarm=True)
            case Engage() if not self._is_inhibited and self.contact.reply:
                self._fault = None
                self._switch_to(self._engaging(), disarm=order.from_parked)
                self._is_engaging = True
            case Play() if not self._is_inhibited and self._is_armed:
                self._switch_to(self._playing(order))

    def next_frame(self, deadline_s: float) -> bytes:
        self._now_s = deadline_s
        self._count += 1
        self._check_silences()
        if self._is_moving():
            before = self._base().tolist()
            self._frame += 1
            command, pose = Command.HOLD, self._base().tolist()
            haste = self._mechanism.share_of_velocity_limit(before, pose)
        else:
            command, pose, haste = self._next_command(), self._base().tolist(), 0
        self.contact.note_frame(haste, is_engage=command is Command.ENGAGE)
        return self._codec.encode(command, pose, self._count, self.contact.in_length_mode)

    def note_sent(self, sent_s: float) -> None:
        gap_s, self._sent_s = sent_s - self._sent_s, sent_s
        if gap_s > self._patience.reply_s and self._is_moving() and self._frame:
            self._latch(f"This computer stalled for {gap_s:.2f} s in mid-motion.")
        if self._sends_s is not None:
            self._sends_s.append(sent_s)

    def _check_silences(self) -> None:
        if self._allowed_states and self.contact.is_silent:
            self._latch("The link to the base was lost. Check its power and cable.")
        unheard_s = (self._count - self._heard_at) / self._rate_hz
        if (self._is_armed or self._is_engaging) and unheard_s > self._patience.heartbeat_s:
            self._latch(f"The session hung for over {self._patience.heartbeat_s:g} s.")

    def _next_command(self) -> Command:
        try:
            return next(self._activity)
        except _Failed as failure:
            self._latch(str(failure))
            return self._next_command()
        except StopIteration:
            self._finished, self._is_engaging, self._is_braking = self._accepted, False, False
        return self._standing_by()

    def _standing_by(self) -> Command:
        """A base that is up, and that we cannot vouch for, is told to park."""
        return Command.PARK if self.contact.needs_parking and not self._is_armed else Command.HOLD

    def _latch(self, message: str) -> None:
        self._fault = self._fault or message
        # A base that has missed the braking would jump to the next set-point that reached it.
        may_pause = self._is_armed and not self.contact.is_silent
        self._switch_to(self._pausing(PAUSE_BEFORE_PARKING_S * may_pause), disarm=True)

    def _switch_to(self, activity: Activity, *, disarm: bool = False) -> None:
        """Brake if need be; the activity begins at rest."""
        if self._is_moving() and not self._is_braking:
            self._follow(trajectories.stop(self._mechanism, self._trajectory, self._frame))
            self._is_braking = True
        self._activity, self._is_engaging, self._sends_s = activity, False, None
        if disarm or not self._is_armed:
            self._is_armed, self._allowed_states = False, None

    def _follow(self, trajectory: Trajectory) -> None:
        self._trajectory, self._frame, self._is_braking = trajectory, 0, False

    def _hold_at(self, base_pose: Floats) -> None:
        base = base_pose[None]
        self._follow(Trajectory(self._mechanism.head_poses(base), base))

    def _is_moving(self) -> bool:
        return self._frame < len(self._trajectory.base) - 1

    def _base(self) -> Floats:
        pose: Floats = self._trajectory.base[self._frame]
        return pose

    def _until(
        self,
        is_done: Callable[[], object],
        command: Command | Callable[[], Command],
        within_s: float,
        failure: str,
    ) -> Activity:
        deadline_s = self._now_s + within_s
        while not is_done():
            if self._now_s > deadline_s:
                raise _Failed(f"{failure} {self.contact.describe()}")
            yield command() if callable(command) else command

    def _pausing(self, duration_s: float) -> Activity:
        for _ in range(round(duration_s * self._rate_hz)):
            yield Command.HOLD

    def _connecting(self, left_up: bool) -> Activity:
        # A base that is still engaged would follow a set-point, and we cannot know where it is.
        is_risky = left_up and self._codec.greeting is Command.HOLD
        while self.contact.reply is None:
            yield Command.PARK if is_risky else self._codec.greeting
        reply = self.contact.reply
        if reply.state not in POWERED or not (reply.feedback and self._codec.reports_pose):
            return
        pose = np.array(reply.feedback)
        # Actuator lengths taken for a pose fail this, and must not be sent back as one.
        if self._mechanism.beyond_legs_m(pose) <= 0:
            self._hold_at(pose)
            is_sound = reply.state is State.ENGAGED and reply.in_dof_mode and not reply.faults
            if is_sound and not is_risky:
                self._arm()

    def _arm(self) -> None:
        if not self.contact.latest.feedback:
            raise _Failed("The base sends no feedback of the kind that platform.feedback names.")
        self._watch.begin(self._base(), self.contact.latest.feedback)
        self._is_armed, self._allowed_states = True, {State.ENGAGED}
        if how := self._watch.stray(self._base(), self.contact.latest.feedback):
            raise _Failed(
                f"The platform is not where it was sent: {how}. "
                "Check platform.heave_zero, feedback and geometry."
            )

    def _engaging(self) -> Activity:
        if self._is_armed:
            return
        yield from self._getting_to_idle()
        if problem := self._codec.heave_zero_problem(self.contact.latest):
            raise _Failed(problem)
        self._hold_at(self._codec.start_pose())
        yield from self._until(
            lambda: self.contact.latest.in_dof_mode,
            Command.DOF_MODE,
            ANSWER_S,
            "DOF mode was not taken.",
        )
        self._allowed_states = {State.IDLE, State.STANDBY, State.ENGAGED}
        yield from self._pausing(0.1)
        yield from self._until(
            lambda: self.contact.latest.state is not State.IDLE,
            Command.ENGAGE,
            ANSWER_S,
            "The base did not start to engage.",
        )
        self._allowed_states = {State.STANDBY, State.ENGAGED}
        yield from self._until(
            lambda: self.contact.latest.state is State.ENGAGED,
            Command.HOLD,
            RISING_S,
            "The base did not finish engaging.",
        )
        yield from self._settling()
        self._arm()

    def _getting_to_idle(self) -> Activity:
        def is_clear() -> bool:
            return self.contact.latest.state is State.IDLE and not self.contact.latest.faults

        def resetting() -> Command:
            is_latched = self.contact.latest.faults or self.contact.latest.state in (
                State.FAULT,
                State.INHIBITED,
            )
            return Command.RESET if is_latched else self._standing_by()

        for is_done, within_s, failure in (
            (lambda: not self.contact.is_silent, SETTLING_S, "The base cannot be engaged."),
            (lambda: not self.contact.may_be_up, PARKING_S, "The base did not finish parking."),
            (
                lambda: self.contact.latest.state is not State.POWER_UP,
                POWER_UP_S,
                "The base is not ready.",
            ),
        ):
            yield from self._until(is_done, self._standing_by, within_s, failure)
        if self.contact.latest.state is State.DISABLED:
            raise _Failed("The base is disabled, and only a power cycle recovers it.")
        yield from self._until(
            is_clear,
            resetting,
            E_STOP_RESET_S if E_STOP in self.contact.latest.faults else RESET_S,
            "A reset did not clear the base; remove the cause, and let it settle.",
        )

    def _settling(self) -> Activity:
        self._watch.forget()
        yield from self._until(
            # Only a new sample can change the verdict.
            lambda: self._watched_at == self._count - 1 and self._watch.is_at_rest(),
            Command.HOLD,
            SETTLING_S,
            "The platform did not come to rest.",
        )

    def _coming_to_rest(self) -> Activity:
        if self._is_armed:
            yield from self._settling()

    def _playing(self, order: Play) -> Activity:
        while self._now_s < order.onset_s - 0.5 / self._rate_hz:
            yield Command.HOLD
        if not abs(order.trajectory.base[0] - self._base()).max() < 1e-9:
            raise _Failed("A movement was refused: it does not start where the platform is.")
        self._follow(order.trajectory)
        self._sends_s, self._feedback = [], []
        yield Command.HOLD
        yield from self._settling()
        seen, sent_s = np.array(self._feedback), np.array(self._sends_s[: self._frame + 1])
        self._sends_s = None
        self._recording = Recording(sent_s, self._sent_s, seen[:, 0], seen[:, 1:])

    def _closing(self, was_armed: bool) -> Activity:
        yield from self._pausing(PAUSE_BEFORE_PARKING_S * was_armed)
        started_s = self._now_s
        while self.contact.may_be_up:
            if self._now_s - started_s > (BLIND_PARKING_S if self.contact.is_silent else PARKING_S):
                break  # ending the stream is the last resort: the base's own time-out
            yield self._standing_by()
        self.has_closed = True

    def has_news(self, since: messages.Snapshot) -> bool:
        return (self._finished, self._fault) != (since.finished, since.fault)

    def snapshot(self) -> messages.Snapshot:
        recording = None
        if self._finished == self._accepted:
            recording, self._recording = self._recording, None
        return messages.Snapshot(
            self._state(),
            self._is_armed,
            self._fault,
            self._trajectory.head[self._frame],
            self.contact.reply,
            self.contact.raw_reply,
            self.contact.is_silent,
            self._now_s,
            self._accepted,
            self._finished,
            recording,
        )

    def _state(self) -> str:
        if self._is_moving():
            return "braking" if self._is_braking else "moving"
        if self._fault:
            return "fault"
        if self._is_engaging:
            return "engaging"
        if self._is_armed:
            return "ready" if self._sends_s is None else "moving"
        return "parking" if self.contact.may_be_up else "parked"
