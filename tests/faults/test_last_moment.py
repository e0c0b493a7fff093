import json

import pytest

from limen.core.devices import Prompt
from limen.web.tablet import Tablet
from tests.runner.bench import Bench
from tests.web.test_access import QuietLink


class LastMomentTablet(Tablet):
    """Its answer arrives after the loop has looked for one, and before the prompt closes."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.link = QuietLink()

    def hold_reason(self):
        return None

    def is_ready(self):
        return True

    def show(self, screen):
        if isinstance(self._view, Prompt):
            answer = {"attempt": self._view.attempt, "choice": 1, "confidence": 80}
            self.receive(self.link, json.dumps({"type": "answer", "id": 1} | answer))
        super().show(screen)


@pytest.mark.parametrize("cause", ["end", "time-out"])
def test_an_answer_that_the_tablet_took_as_its_prompt_closed_is_kept(tmp_path, cause):
    bench = Bench(tmp_path, {"trials": 1, "timing.response_timeout_s": 5})
    bench.room.responder = LastMomentTablet(bench.spec, bench.controls)
    if cause == "end":
        bench.on(bench.prompting(1), "end")
    table = bench.run().table()
    assert table[["status", "confidence"]].to_numpy().tolist() == [["answered", 80]]


def test_an_answer_is_acknowledged_only_once_it_is_on_disk(tmp_path):
    bench, on_disk = Bench(tmp_path, {"trials": 1, "timing.response_timeout_s": 5}), {}
    tablet = bench.room.responder = LastMomentTablet(bench.spec, bench.controls)
    tablet.link.reply = lambda ack: on_disk.update({ack: (tmp_path / "journal.jsonl").read_text()})
    bench.run(listeners=[tablet])
    ((ack, journal),) = on_disk.items()
    assert json.loads(ack) == {"type": "ack", "id": 1, "is_taken": True}
    assert '"confidence":80' in journal
