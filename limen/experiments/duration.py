"""How long a protocol should take, before anyone has set its pace."""

from limen.core.devices import CUE_NOTICE_S
from limen.experiments.protocol import Protocol

ANSWER_TIME_S = 2.0


def trial_s(protocol: Protocol, condition: str) -> float:
    timing, stimulus = protocol.timing, protocol.conditions[condition].stimulus
    if timing.period_s:
        return timing.period_s
    lead_s = timing.cue_s + CUE_NOTICE_S
    # The gap runs from rest, so the answer is given within it unless a return starts it again.
    if stimulus.return_s:
        return stimulus.length_s + ANSWER_TIME_S + stimulus.return_s + max(timing.gap_s, lead_s)
    return stimulus.length_s + max(timing.gap_s, ANSWER_TIME_S + lead_s)


def rests_s(protocol: Protocol, test_trials: int, blocks_begun: int = 1) -> float:
    """The breaks among this many trials, and the washouts before the blocks still to begin."""
    breaks = protocol.breaks
    phases = [block.phase for block in protocol.block_list() for _ in range(block.repeats)]
    count = max(test_trials - 1, 0) // breaks.every_trials if breaks.every_trials else 0
    if breaks.between_blocks:  # one follows each test block but the last block
        count = max(count, phases[blocks_begun - 1 : -1].count("test"))
    return count * breaks.duration_s + len(phases[blocks_begun:]) * protocol.timing.washout_s
