from pathlib import Path

import pytest

from limen.analysis import models

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("model", ["probit", "csd", "metad"])
def test_every_option_is_documented(model):
    text = "".join((DOCS / f"models/{p}.md").read_text(encoding="utf-8") for p in (model, "groups"))
    assert [key for key in models.load(model).SETTINGS.model_fields if f"`{key}`" not in text] == []
