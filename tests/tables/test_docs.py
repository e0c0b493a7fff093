from pathlib import Path
from typing import get_args

from limen.core.columns import COLUMNS, DETAIL_COLUMNS, FOREIGN_COLUMNS
from limen.core.events import Event
from limen.store.reading import OPTIONS

DOCS = Path(__file__).parents[2] / "docs"


def test_the_docs_describe_each_column_in_the_dictionarys_words():
    page = (DOCS / "data-format.md").read_text("utf-8")
    for name, meaning in (COLUMNS | DETAIL_COLUMNS | FOREIGN_COLUMNS).items():
        assert f"| `{name}` | {meaning} |" in page


def test_the_docs_name_every_event_and_reading_option():
    page = (DOCS / "data-format.md").read_text("utf-8")
    for event in get_args(get_args(Event)[0]):
        assert f"`{event.model_fields['kind'].default}`" in page
    page = (DOCS / "fitting.md").read_text("utf-8")
    for name, values in OPTIONS.items():
        assert f"{name}=" in page
        assert all(f"{value}`" in page for value in values)
