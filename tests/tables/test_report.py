import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import ndtr

from limen.analysis.plots import choices, csd, metad, sdt
from limen.analysis.report.gallery import Gallery
from limen.analysis.report.protocol_words import selector_words
from limen.core.events import Finished, Noted
from limen.experiments.protocol import load_protocol
from limen.runner.refit import refit
from limen.runner.reporting import report_html, runs_of
from limen.runner.results import write_results
from tests.tables.samples import observer_table, session

NASTY = '<script>alert("$\\x$")</script>'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.titles = re.findall(r"<h4>(.*?)</h4>", html)
        self.feed(html)
        self.text = " ".join(self.text.split())
        assert "could not be" not in self.text
        assert "script" not in self.tags
        assert all(link.startswith(("#", "data:")) for link in self.links)
        assert self.tags.count("svg") == len(self.titles)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += f" {data}"


def late_and_weak(event):
    """As if the platform had begun 80 ms late and delivered 85% of the command."""
    if not isinstance(event, Finished):
        return event
    traces = {"time_s": [0, 1], "commanded_deg": [0, 2], "measured_deg": [0, 1.7]}
    delivery = replace(
        event.delivery,
        stimulus=0.85 * event.delivery.stimulus,
        source="measured",
        details={"gain": 0.85, "lag_s": 0.04},
        traces=traces,
    )
    return event.model_copy(update={"delivery": delivery, "time_s": event.time_s + 0.08})


def test_a_sessions_report_tells_what_really_happened(tmp_path):
    settings = {"selector.down": 2, "stimulus.frequency_hz": 2, "practice.trials": 3}
    events = [*map(late_and_weak, session(tmp_path, overrides=settings, dry_run=False))]
    write_results(tmp_path, [*events[:-11], Noted(t_s=150, text=NASTY, source="test")])
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    answered = sum(isinstance(event, Finished) for event in events[:-11]) - 3
    assert {
        *("Stimulus track", "Psychometric function", "Confidence function", "Type 2 ROC"),
        *("Threshold against trial number", "Onset timing", "Delivered motion", "A typical motion"),
    } <= set(page.titles)
    for words in (
        f"2:30 Note: {NASTY}",
        "! Look Onsets",
        "at worst 80.0 ms",
        "! Look Motion",
        "85.0% of the command",
        "2-down/1-up",
        "at 2 Hz",
        f"for {answered} answered test trials",
        "Practice trials (3 a session)",
        "did not run to the end",
    ):
        assert words in page.text


@pytest.mark.parametrize(
    ("name", "overrides", "words"),
    [
        ("dots-weber", {}, "2-down/1-up staircase with steps of 1, starting at 4 dots"),
        ("yaw-threshold", {"selector.steps": "fixed"}, "steps of 2 dB down and 5.38 dB up"),
        ("heading", {"selector.kind": "staircase"}, "Creelman, 1967), starting at 4 deg"),
    ],
)
def test_the_methods_name_the_staircase_that_ran(name, overrides, words):
    [condition] = load_protocol(name, overrides).model_dump(mode="json")["conditions"].values()
    assert words in selector_words(condition["selector"], condition["stimulus"])


@pytest.mark.parametrize(("every", "spoilt"), [(10, 4), (100, 0)])
def test_dropped_frames_are_counted_by_trial(tmp_path, every, spoilt):
    def on_a_screen(event):
        if not isinstance(event, Finished):
            return event
        details = {"dropped_frames": 2 * (event.attempt % every == 0)}
        return event.model_copy(update={"delivery": replace(event.delivery, details=details)})

    events = session(tmp_path, overrides={"fits.models": ["sdt"]}, dry_run=False)
    write_results(tmp_path, list(map(on_a_screen, events)))
    text = Page((tmp_path / "report.html").read_text("utf-8")).text
    assert f"Frames were dropped in {spoilt} of 40 trials." in text
    assert ("! Look Frames" in text) == bool(spoilt)


def test_a_groups_report_and_its_figures_as_files(tmp_path, limen_cli):
    table = observer_table(subjects=3, trials=240)
    table = table.assign(
        session=table.index % 2, condition=np.where(table.index % 4 < 2, NASTY, "b")
    )
    table.to_csv(tmp_path / "study.csv", index=False)
    options = ["--model", "probit", "--runs", 1, "--figures", "figures", "--figure-format", "pdf"]
    limen_cli("report", "study.csv", "--out", "new/report.html", *options)
    page = Page((tmp_path / "new" / "report.html").read_text("utf-8"))
    assert page.titles[:2] == ["σ (probit)", "σ (probit): retest"]
    assert "geometric mean" in page.text
    assert NASTY in page.text
    files = list((tmp_path / "figures").iterdir())
    assert len(files) == len(page.titles)
    assert all(file.read_bytes().startswith(b"%PDF") for file in files)
    limen_cli("report", "study.csv", "--out", "study.csv", status=2)


def test_a_subjects_report_follows_the_sessions(tmp_path):
    for day in (1, 2):
        session(tmp_path / str(day), day, {"observer.sigma": day}, subject="A", session=f"0{day}")
    page = Page(report_html(refit(tmp_path, ["probit"]), Gallery(), 0))
    assert page.titles == ["σ (probit)"]
    assert page.text.count("One subject took part in 2 sessions") == 1


def test_curves_are_drawn_from_the_fit_on_the_callers_axes():
    [run] = runs_of(refit(observer_table(subjects=1), ["csd"]))
    axes = Figure().add_subplot()
    csd.confidence_function(axes, run)
    [line] = [line for line in axes.lines if line.get_label() == "Confidence function"]
    mu, sigma, k = (run.estimate("csd", name) for name in ("mu", "sigma", "k"))
    assert line.get_ydata() == pytest.approx(100 * ndtr((line.get_xdata() - mu) / (k * sigma)))
    dots = axes.collections[0].get_offsets()
    assert np.corrcoef(dots.T)[0, 1] > 0.6


def test_the_overlaid_posteriors_are_densities():
    counts = {"label": ["many", "few"], "H": [70, 7], "M": [30, 3], "F": [50, 5], "CR": [50, 5]}
    result = refit(pd.DataFrame(counts))
    assert sum("Posterior of" in t for t in Page(report_html(result, Gallery())).titles) == 6
    axes = Figure().add_subplot()
    sdt.posterior_densities(axes, runs_of(result), "d_prime")
    means = {
        one.get_label(): np.trapezoid(np.prod(one.get_data(), 0), one.get_xdata())
        for one in axes.lines
    }
    assert means == pytest.approx({"many": 0.5175, "few": 0.4620}, abs=1e-3)


def test_goodness_of_fit_passes_the_true_model_and_fails_a_wrong_one():
    table = observer_table(subjects=60, trials=400)
    runs = runs_of(refit(table, ["probit", "metad"]))
    assert sum(not choices.choice_check(run, "probit")[0].passed for run in runs) <= 3
    assert sum(not metad.checks(run)[0].passed for run in runs) <= 3
    # A subject who reverses the keys at the largest level, and doubts only positive stimuli.
    odd = observer_table(subjects=1, trials=2000)
    odd.loc[(odd["stimulus"].abs() > 2) & (odd.index % 3 == 0), "response"] *= -1
    odd.loc[odd["stimulus"] > 0, "confidence"] = 50
    [run] = runs_of(refit(odd, ["probit", "metad"]))
    assert not choices.choice_check(run, "probit")[0].passed
    assert not metad.checks(run)[0].passed
