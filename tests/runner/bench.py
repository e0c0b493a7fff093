"""The real loop, plan and journal on a virtual clock, with devices that log what they are told."""

from limen.core import events
from limen.core.clock import VirtualClock
from limen.core.controls import Command, Controls
from limen.core.devices import Cue, Device, MarkerOutput, Setup
from limen.experiments.plan import Plan
from limen.runner.listeners import Broadcast, Listener
from limen.runner.loop import TrialLoop
from limen.runner.record import Record, wall_time
from limen.runner.room import Room
from limen.runner.simulated_responder import SimulatedResponder
from limen.runner.spec import SessionSpec
from limen.store.journal import open_journal


class LoggingResponder(SimulatedResponder):
    def __init__(self, bench):
        super().__init__(bench.spec.protocol, bench.spec.seed, bench.clock)
        self.screens = []
        self.ignored_attempts = set()

    def show(self, screen):
        self.screens.append(screen)

    def ask(self, prompt):
        super().ask(prompt)
        self.attempt = prompt.attempt

    def answer(self):
        return None if self.attempt in self.ignored_attempts else super().answer()


class LoggingCue(Cue, MarkerOutput):
    def __init__(self, clock):
        self.clock, self.starts_s, self.ends_s, self.markers = clock, [], [], []

    def start_at(self, start_s):
        self.starts_s.append(start_s)

    def silence(self):
        self.ends_s.append(self.clock.now_s())

    def send(self, name, attempt):
        self.markers.append((name, attempt, self.clock.now_s()))


class Bench(Listener, Device):
    """`on(condition, action)` runs the action once, at the first tick where the condition holds."""

    def __init__(self, folder, overrides=(), protocol="yaw-threshold", seed=7):
        overrides = {"practice.trials": 0, "trials": 6} | dict(overrides)
        self.spec = SessionSpec.load(protocol, overrides=overrides, seed=seed, dry_run=True)
        self.folder, self.clock, self.controls = folder, VirtualClock(), Controls()
        self.events, self.messages, self.triggers = [], [], []
        self.status = self.holding = None
        setup = Setup(self.clock, self.spec.protocol.demands(), seed)
        self.presenter = self.spec.presenter_settings.open_simulated(setup)
        self.responder, self.cue = LoggingResponder(self), LoggingCue(self.clock)
        self.room = Room(self.clock, self.presenter, self.responder, self.cue, others=[self])
        self.controls.attendants.append(lambda: bool(self.triggers))

    def on(self, condition, action):
        if isinstance(action, str):
            action = Command(action, "test")
        self.triggers.append((condition, action))
        return self

    def tick(self):
        if self.triggers and self.triggers[0][0]():
            action = self.triggers.pop(0)[1]
            self.controls.send(action) if isinstance(action, Command) else action()

    def hold_reason(self):
        return self.holding

    def on_event(self, event):
        self.events.append(event)

    def on_status(self, status):
        self.status = status

    def on_message(self, text):
        self.messages.append(text)

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def finished(self, count):
        return lambda: len(self.of(events.Finished)) >= count

    def moving(self, attempt):
        return lambda: len(self.of(events.Presented)) >= attempt

    def prompting(self, attempt):
        return lambda: self.status and self.status.prompt and self.status.prompt.attempt == attempt

    def in_state(self, state):
        return lambda: self.status and self.status.state == state

    def run(self, *, resume=False, listeners=()):
        audience = Broadcast()
        audience.listeners += [*listeners, self]
        with open_journal(self.folder, None if resume else self.spec.to_journal("01")) as journal:
            self.plan = Plan(self.spec.protocol, self.spec.seed)
            record = Record(journal, self.plan, self.clock, audience)
            if resume:
                record.add(events.Resumed, software={}, wall_time=wall_time())
            self.loop = TrialLoop(self.room, record, self.controls)
            self.loop.run()
        return self

    def table(self):
        from limen.store.trial_table import trial_table

        return trial_table(self.events)
