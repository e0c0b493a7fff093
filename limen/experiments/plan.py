"""Which trial comes next: blocks, interleaving, practice, repeats and stopping. No I/O."""

from dataclasses import dataclass
from functools import cached_property

from limen.core import events
from limen.core.draws import Draws
from limen.core.trial import Phase, Response, Scale, Trial
from limen.experiments.protocol import Protocol
from limen.experiments.selectors import Observation, Selector


class Track:
    """One condition's selector in one phase. Practice has its own, to leave the test's alone."""

    def __init__(self, protocol: Protocol, condition: str, phase: Phase) -> None:
        self.name = condition
        self.condition = protocol.conditions[condition]
        self._task = protocol.task(condition)
        self.priors = self._task.priors.as_cell() if self._task.priors else None
        self._can_stop = phase == "test" and bool(self.condition.stop.rules())
        settings = self.condition.selector
        self.limits = settings.level_range() if settings.is_adaptive else None
        self._observations: list[Observation] = []
        self.selector: Selector = settings.build(self._task)
        self.has_stopped = False
        self.next_number = 1
        self._numbers_taken: set[int] = set()

    def take_number(self, number: int) -> None:
        self._numbers_taken.add(number)
        while self.next_number in self._numbers_taken:
            self.next_number += 1

    def free_number(self, number: int) -> None:
        """A voided trial's repeat takes its number, even if a later one was already presented."""
        self._numbers_taken.discard(number)
        self.next_number = min(self.next_number, number)

    def learn(self, observation: Observation) -> None:
        self._observations.append(observation)
        self.selector.update(observation)
        if self._can_stop:
            self._judge_stop()

    def forget_last(self) -> None:
        self._observations.pop()
        self.selector = self.condition.selector.build(self._task)
        for observation in self._observations:
            self.selector.update(observation)
        if self._can_stop:
            self._judge_stop()

    def _judge_stop(self) -> None:
        stop = self.condition.stop
        self.has_stopped = len(self._observations) >= stop.min_trials and self.selector.has_met(
            stop
        )


@dataclass
class Stage:
    """One entry of the protocol's blocks. It takes several blocks if it repeats or is spoilt."""

    phase: Phase
    scale: Scale
    trials_per_block: int
    quota: dict[Track, int]
    counted: dict[Track, int]

    @property
    def conditions(self) -> tuple[str, ...]:
        return tuple(track.name for track in self.quota)

    @cached_property
    def only_track(self) -> Track | None:
        return next(iter(self.quota)) if len(self.quota) == 1 else None

    def open_tracks(self) -> list[Track]:
        counted = self.counted
        return [t for t, quota in self.quota.items() if counted[t] < quota and not t.has_stopped]


class Plan:
    """A session's state. A live session and a resumed one both build it through `apply`."""

    def __init__(self, protocol: Protocol, seed: int) -> None:
        self.protocol = protocol
        self.seed = seed
        self.tracks: dict[tuple[Phase, str], Track] = {}
        self._stages = self._build_stages()
        self.stage: Stage | None = self._stages[0]  # None once the plan is finished
        self.attempts = 0
        self.block = 0
        self.voidable: Trial | None = None  # the last answered trial, until it is voided
        self._period_s = protocol.timing.period_s
        self._block_stage: Stage | None = None
        self._trials_in_block = 0
        self._trials_since_break = 0
        self._voidable_stage: Stage | None = None
        self._in_flight: tuple[Trial, Stage] | None = None

    def _build_stages(self) -> list[Stage]:
        stages = []
        for block in self.protocol.block_list():
            per_block = {}
            for name in block.conditions or self.protocol.conditions:
                if (block.phase, name) not in self.tracks:
                    self.tracks[block.phase, name] = Track(self.protocol, name, block.phase)
                track = self.tracks[block.phase, name]
                per_block[track] = block.trials or track.condition.trials
            quota = {track: trials * block.repeats for track, trials in per_block.items()}
            scale = self.protocol.scale(block.confidence)
            counted = dict.fromkeys(quota, 0)
            stages.append(Stage(block.phase, scale, sum(per_block.values()), quota, counted))
        return stages

    def progress(self) -> tuple[int, int]:
        """Trials counted so far, and the most that the session can come to."""
        done = sum(sum(stage.counted.values()) for stage in self._stages)
        left = sum(s.quota[t] - s.counted[t] for s in self._stages for t in s.open_tracks())
        return done, done + left

    def most_test_trials(self) -> int:
        """The most that any one condition can come to."""
        tests = [track for (phase, _), track in self.tracks.items() if phase == "test"]
        return max((sum(s.quota.get(track, 0) for s in self._stages) for track in tests), default=0)

    def needs_new_block(self) -> bool:
        stage = self.stage
        return stage is not None and (
            stage is not self._block_stage or self._trials_in_block >= stage.trials_per_block
        )

    def is_break_due(self) -> bool:
        breaks = self.protocol.breaks
        if breaks.every_trials and self._trials_since_break >= breaks.every_trials:
            return self._period_s is None or self.needs_new_block()
        return breaks.between_blocks and self._trials_since_break > 0 and self.needs_new_block()

    def scheduled_time_s(self) -> float | None:
        """The next onset within its block, where the protocol fixes it."""
        if self._period_s is None:
            return None
        return self.protocol.timing.first_onset_s + self._trials_in_block * self._period_s

    def propose(self, time_s: float) -> Trial:
        """The next trial, planned for `time_s` into the block. Changes nothing."""
        stage, attempt = self.stage, self.attempts + 1
        assert stage is not None
        track = stage.only_track or self._pick_track(stage, attempt)
        stimulus = track.condition.stimulus
        level = track.selector.propose(time_s, Draws(self.seed, "level", attempt))
        side = Draws(self.seed, "side", attempt).sign() if stimulus.has_right_answer else 0
        floor, ceiling = track.limits or (None, None)
        return Trial(
            attempt,
            track.next_number,
            self.block,
            stage.phase,
            track.name,
            level,
            side,
            stimulus.signed(level, side),
            stimulus.unit,
            stage.scale,
            time_s,
            "ceiling" if level == ceiling else "floor" if level == floor else None,
            stimulus.details(level, side),
            track.priors,
        )

    def _pick_track(self, stage: Stage, attempt: int) -> Track:
        """Shuffled rounds: any of the conditions that are least far through their quota."""
        shares = {track: stage.counted[track] / stage.quota[track] for track in stage.open_tracks()}
        least = min(shares.values())
        behind = [track for track, share in shares.items() if share == least]
        return Draws(self.seed, "condition", attempt).choice(behind)

    def apply(self, event: events.Event) -> None:
        match event:
            case events.BlockStarted():
                self.begin_block()
            case events.Presented(trial=trial):
                self.present(trial)
            case events.Finished(status="answered", response=Response() as response):
                self.answer(response, event.time_s or 0.0)
            case events.Finished(status="missed"):
                self._miss()
            case events.Voided():
                self._void()
            case events.Rested(reason="break"):
                self._trials_since_break = 0
            case events.Paused() | events.Faulted() | events.Resumed() if self._period_s:
                self._block_stage = None  # adaptation has lapsed, so the block is spoilt

    def begin_block(self) -> None:
        self.block += 1
        self._block_stage = self.stage
        self._trials_in_block = 0

    def present(self, trial: Trial) -> None:
        assert self.stage is not None
        self.attempts = trial.attempt
        self._in_flight = trial, self.stage

    def answer(self, response: Response, time_s: float) -> None:
        """Record the answer to the trial last presented, whose measured onset was `time_s`."""
        assert self._in_flight is not None
        trial, stage = self.voidable, self._voidable_stage = self._in_flight
        observation = Observation(
            trial.level,
            response.choice == trial.side if trial.side else None,
            trial.stimulus,
            response.choice,
            response.confidence if trial.scale.kind == "percent" else None,
            time_s,
            trial.planned_time_s,
        )
        self.tracks[trial.phase, trial.condition].learn(observation)
        self._count(trial, stage, +1)

    def _miss(self) -> None:
        """A missed trial is repeated, except that on a fixed schedule its moment has passed."""
        if self._period_s and self._in_flight:
            self._count(*self._in_flight, +1)

    def _void(self) -> None:
        trial, stage = self.voidable, self._voidable_stage
        assert trial is not None and stage is not None
        self.voidable = None
        self.tracks[trial.phase, trial.condition].forget_last()
        self._count(trial, stage, 0 if self._period_s else -1)

    def _count(self, trial: Trial, stage: Stage, change: int) -> None:
        track = self.tracks[trial.phase, trial.condition]
        if change:
            (track.take_number if change > 0 else track.free_number)(trial.number)
        stage.counted[track] += change
        if trial.block == self.block:
            self._trials_in_block += change
        if trial.phase == "test":
            self._trials_since_break += change
        if change < 1 or track.has_stopped or stage.counted[track] >= stage.quota[track]:
            self.stage = next((each for each in self._stages if each.open_tracks()), None)
