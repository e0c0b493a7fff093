import re
from pathlib import Path

import pytest

from limen.analysis import models

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["models", "models/sdt", "models/metad", "models/groups"])
def test_the_examples_run(page):
    text = (DOCS / f"{page}.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})


@pytest.mark.parametrize("model", ["probit", "csd", "metad"])
def test_every_option_is_documented(model):
    text = "".join((DOCS / f"models/{p}.md").read_text(encoding="utf-8") for p in (model, "groups"))
    assert [key for key in models.load(model).SETTINGS.model_fields if f"`{key}`" not in text] == []
