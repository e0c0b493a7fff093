"""The manual's examples run, and its links lead somewhere.

A fence's language says what is done with it. Those of one page share a folder, in order.

    sh       its `limen` commands are run
    console  `$ ` lines that need a person, a device, a peer or minutes; names are checked
    python   run; or, if its first line is `# limen/PATH.py`, added to limen as that module
    yaml     loaded, as the top-level keys of a protocol, a rig or a file of priors
    text     equations and output
"""

import os
import re
import sys
from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
import typer.main
import yaml

from limen.analysis import models
from limen.analysis.threshold.priors import PriorSet
from limen.cli import build_app
from limen.configs import bundled
from limen.core.stimuli import STIMULI
from limen.experiments.observers import OBSERVERS
from limen.experiments.protocol import load_protocol
from limen.experiments.sections import Block, Breaks, Stop, Timing, Wording
from limen.experiments.selectors import SELECTORS
from limen.hardware.rig import Rig, load_rig
from tests.manual.inputs import write_inputs
from tests.manual.pages import PAGES, ROOT, Page, commands_in, limen_arguments

COMMANDS = typer.main.get_command(build_app()).commands
RUNNABLE = ("sh", "python", "yaml")
WITH_EXAMPLES = [page for page in PAGES if any(kind in RUNNABLE for kind, _ in page.fences)]
every_page = pytest.mark.parametrize("page", PAGES, ids=str)


def run_limen(arguments, monkeypatch):
    # A session in real time reads its terminal by descriptor, which a CliRunner's input lacks.
    with Path(os.devnull).open() as nothing, pytest.raises(SystemExit) as ended:
        monkeypatch.setattr(sys, "stdin", nothing)
        build_app()(arguments)
    assert ended.value.code == 0, arguments


def add_module(name, code, folder, monkeypatch):
    package_name, _, stem = name.replace("/", ".").rpartition(".")
    package, home = import_module(package_name), folder / package_name
    home.mkdir()
    (home / f"{stem}.py").write_text(code, "utf-8")
    monkeypatch.setattr(package, "__path__", [*package.__path__, str(home)])
    monkeypatch.setitem(sys.modules, f"{package_name}.{stem}", None)  # to be removed afterwards
    del sys.modules[f"{package_name}.{stem}"]


def load_yaml(text, folder):
    """A fragment replaces those sections of the bundled config that its first line names."""
    fragment = yaml.safe_load(text)
    if fragment.keys() <= Rig.model_fields.keys():
        family, load, base = "rig", load_rig, {"name": "example"}
    elif fragment.keys() <= PriorSet.model_fields.keys():
        family, load, base, fragment = "protocol", load_protocol, None, {"priors": fragment}
    else:
        family, load, base = "protocol", load_protocol, {}
    if named := re.match(r"# in a copy of ([\w-]+)", text):
        base = yaml.safe_load(bundled(family)[named[1]].read_bytes())
    elif base is None:
        base = yaml.safe_load(bundled(family)["yaw-threshold"].read_bytes())
    saved_as = re.match(r"# ([\w-]+\.yaml)", text)
    if saved_as and family == "rig":
        base = {}  # the reader saves it as it stands
    path = folder / (saved_as[1] if saved_as else "example.yaml")
    path.write_text(yaml.safe_dump(base | fragment, sort_keys=False), "utf-8")
    load(path)


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=str)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_inputs("".join(text for kind, text in page.fences if kind in RUNNABLE), tmp_path)
    names = {"__name__": "example"}
    for language, text in page.fences:
        if language == "yaml":
            load_yaml(text, tmp_path)
        elif language == "python" and (module := re.match(r"# (limen/\S+)\.py\n", text)):
            add_module(module[1], text, tmp_path, monkeypatch)
        elif language == "python":
            exec(compile(text, str(page), "exec"), names)
        elif language == "sh":
            for arguments in filter(None, map(limen_arguments, commands_in(language, text))):
                run_limen(arguments, monkeypatch)
    plt.close("all")


@every_page
def test_no_example_escapes_the_fences(page):
    assert {kind for kind, _ in page.fences} <= {*RUNNABLE, "console", "text"}
    assert re.findall(r"^    (?:limen|python3?|uv) .*", page.prose, re.MULTILINE) == []


def options_of(command):
    return {name for each in COMMANDS[command].params for name in each.opts if name[:2] == "--"}


def options_in(words):
    return {word.partition("=")[0] for word in words if re.match("--[a-z]", word)} - {"--help"}


@every_page
def test_the_commands_and_options_exist(page):
    for words in page.commands:
        if (arguments := limen_arguments(words)) and arguments[0] not in ("--help", "--version"):
            assert arguments[0] in COMMANDS, words
            assert options_in(arguments) <= options_of(arguments[0]), words
        for index, word in enumerate(words):
            if re.match(r"benchmarks[./]\w", word):
                script = ROOT / f"{word.removesuffix('.py').replace('.', '/')}.py"
                source = script.read_text("utf-8")
                for option in options_in(words[index:]):
                    assert option in source or option[2:].replace("-", "_") in source, words


@every_page
def test_the_links_lead_somewhere(page):
    for link in page.links:
        name, _, anchor = link.partition("#")
        target = page.path.parent / name if name else page.path
        assert target.exists(), link
        assert not anchor or anchor in Page(target).anchors, link


def test_every_page_and_picture_is_linked_to():
    targets = {
        (page.path.parent / link.partition("#")[0]).resolve()
        for page in PAGES
        for link in page.links
    }
    assert {path.resolve() for path in (ROOT / "docs").rglob("*.*")} - targets == set()


def test_every_command_option_and_protocol_key_is_in_the_manual():
    words = set(re.findall(r"[\w-]+", " ".join(page.text for page in PAGES)))
    sections = [Block, Breaks, Stop, Timing, Wording, Rig]
    for kinds in (STIMULI, SELECTORS, OBSERVERS):
        sections += map(kinds.settings_class, kinds.names())
    sections += [models.load(name).SETTINGS for name in models.names()]
    wanted = {*COMMANDS, *bundled("protocol"), *bundled("rig")}
    wanted = wanted.union(*map(options_of, COMMANDS), *(each.model_fields for each in sections))
    assert wanted - words == set()
