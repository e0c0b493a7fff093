import json

import pytest

from limen.core.devices import Prompt
from limen.web.tablet import Tablet
from tests.runner.bench import Bench
from tests.web.test_access import QuietLink


class LastMomentTablet(Tablet):
    """Its answer arrives after the loop has looked for one, and before the prompt closes."""

    def hold_reason(self):
        return None

    def is_ready(self):
        return True

    def show(self, screen):
        if isinstance(self._view, Prompt):
            answer = {"attempt": self._view.attempt, "choice": 1, "confidence": 80}
            self.receive(QuietLink(), json.dumps({"type": "answer", "id": 1} | answer))
        super().show(screen)


@pytest.mark.parametrize("cause", ["end", "time-out"])
def test_an_answer_that_the_tablet_took_as_its_prompt_closed_is_kept(tmp_path, cause):
    bench = Bench(tmp_path, {"trials": 1, "timing.response_timeout_s": 5})
    bench.room.responder = LastMomentTablet(bench.spec, bench.controls)
    if cause == "end":
        bench.on(bench.prompting(1), "end")
    table = bench.run().table()
    assert table[["status", "confidence"]].to_numpy().tolist() == [["answered", 80]]
