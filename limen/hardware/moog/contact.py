"""What the base's replies, and its silences, say about it."""

from limen.hardware.moog.codecs import POWERED, Codec, Reply

_SURELY_DOWN_S = 0.25
# A base that has missed commands gets the next as a step, as long as the motion went on meanwhile.
# So above this share of the velocity limit, the time-out is a distance in place of a time.
_FAST_SHARE = 0.2


class Contact:
    """Time is counted in frames, so that a stall of this process is not blamed on the base."""

    def __init__(self, codec: Codec, timeout_s: float, *, left_up: bool) -> None:
        self._codec = codec
        self._most_unanswered = timeout_s * codec.rate_hz
        self._unanswered = 0.0
        self._down_replies = 0  # in a row, since the base was last powered or told to be
        self.reply: Reply | None = None
        self.raw_reply = b""  # the latest, even if malformed
        self.may_be_up = left_up
        self.in_length_mode = codec.starts_in_length_mode and not left_up

    def take(self, frame: bytes) -> Reply:
        """Raises `Malformed`."""
        self.raw_reply = frame
        self.reply = reply = self._codec.decode(frame)
        self._unanswered = 0
        self._down_replies = 0 if reply.state in POWERED else self._down_replies + 1
        is_surely_down = self._down_replies >= _SURELY_DOWN_S * self._codec.rate_hz
        self.may_be_up = reply.state in POWERED or (self.may_be_up and not is_surely_down)
        # Lengths read as a pose would be a violent command, so one odd reply cannot switch to them.
        if reply.in_dof_mode or is_surely_down:
            self.in_length_mode = not reply.in_dof_mode
        return reply

    def note_frame(self, share_of_velocity_limit: float, *, is_engage: bool) -> None:
        self._unanswered += max(1, share_of_velocity_limit / _FAST_SHARE)
        if is_engage:
            self.may_be_up, self._down_replies = True, 0

    @property
    def latest(self) -> Reply:
        assert self.reply is not None
        return self.reply

    @property
    def is_silent(self) -> bool:
        return self._unanswered > self._most_unanswered

    @property
    def needs_parking(self) -> bool:
        """It is up, or it may be and cannot be seen."""
        is_powered = self.reply is not None and self.reply.state in POWERED
        return is_powered or (self.may_be_up and self.is_silent)

    def describe(self) -> str:
        if self.is_silent:
            return "It is not answering; check its power and cable."
        return f"It is {self.latest.describe()}."
