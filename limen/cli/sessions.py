"""Wires a session together for `limen run` and `limen resume`."""

import json
import signal
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from limen.cli.terminal import TerminalView, greet_operator, headline
from limen.core import events
from limen.core.controls import Command, Controls
from limen.core.errors import LimenError
from limen.experiments.plan import Plan
from limen.hardware.terminal import say
from limen.runner.listeners import Broadcast, Listener
from limen.runner.loop import TrialLoop
from limen.runner.online_fits import OnlineFits, fits_as_json
from limen.runner.record import Record, wall_time
from limen.runner.room import open_room
from limen.runner.spec import SessionSpec, software_versions
from limen.store.journal import Journal, JournalError, open_journal
from limen.store.session_folder import (
    create_session_folder,
    keep_config_copies,
    sync_folder_entries,
)

if TYPE_CHECKING:
    from limen.web.pages import Pages


def start_session(spec: SessionSpec, data: Path) -> None:
    with ExitStack() as stack:

        def begin_journal() -> Journal:
            folder, session = create_session_folder(data, spec.subject, spec.protocol.name)
            started = spec.to_journal(session)
            journal = stack.enter_context(open_journal(folder, started))
            keep_config_copies(folder, started)
            sync_folder_entries(folder)
            return journal

        _conduct(spec, begin_journal, is_resumed=False)


def resume_session(folder: Path) -> None:
    with open_journal(folder) as journal:
        started, last = journal.events[0], journal.events[-1]
        assert isinstance(started, events.Started)
        keep_config_copies(folder, started)
        if isinstance(last, events.Ended) and last.complete:
            say("This session is complete. Rebuilding its tables and report from the journal.")
            _present_results(journal)
        else:
            _conduct(SessionSpec.from_journal(started), lambda: journal, is_resumed=True)


def _conduct(spec: SessionSpec, get_journal: Callable[[], Journal], *, is_resumed: bool) -> None:
    for warning in spec.check():
        say(f"Warning: {warning.message} {warning.remedy}")
    controls, audience, blind = Controls(), Broadcast(), spec.protocol.fits.blind
    # The pages outlast the devices, so that the console gets the final fits.
    with _ending_on_signals(controls), ExitStack() as serving:
        pages = None if spec.is_instant else _open_pages(spec, controls, serving)
        with ExitStack() as devices:
            # Devices first, so that a failed start leaves no empty session behind.
            room = open_room(spec, controls, devices, pages.tablet if pages else None)
            journal = get_journal()
            _introduce(spec, journal.path.parent)
            if pages:
                fits = OnlineFits(journal.path, audience)
                devices.callback(fits.close)
                audience.listeners += [TerminalView(blind=blind), fits]
                greet_operator(pages.serve(room, audience))
            record = Record(journal, Plan(spec.protocol, spec.seed), room.clock, audience)
            if is_resumed:
                record.add(events.Resumed, software=software_versions(), wall_time=wall_time())
            loop = TrialLoop(room, record, controls)
            with _leaving_a_trace(record, room.presenter.halt):
                loop.run()
        _present_results(journal, pages.console if pages else None, blind=blind)
    done, at_most = record.plan.progress()
    outcome = (
        f"Ended after {done} of {at_most} trials: {str(loop.supervisor.end_reason).rstrip('.')}. "
        f"To carry on: limen resume {journal.path.parent}"
    )
    if loop.supervisor.has_failed:
        raise LimenError(outcome)
    say(outcome if done < at_most else f"Complete: {done} trials in {journal.path.parent}")


def _open_pages(spec: SessionSpec, controls: Controls, stack: ExitStack) -> "Pages":
    from limen.web.pages import Pages

    return Pages(spec, controls, stack)


def _introduce(spec: SessionSpec, folder: Path) -> None:
    say(f"Session: {folder} (seed {spec.seed})")
    if parts := spec.simulated_parts():
        say(f"Simulated: {', '.join(parts)}. This session stays out of fits with real ones.")


def _present_results(
    journal: Journal, console: Listener | None = None, *, blind: bool = False
) -> None:
    from limen.cli.output import print_table
    from limen.runner.results import write_results

    fits = write_results(journal.path.parent, journal.events)
    rows = json.loads(fits_as_json(fits))
    if console:
        console.on_fits(rows)
    if not blind:
        print_table(fits, "table")
        for condition in fits["condition"].unique():  # the table's top has scrolled away by now
            if summary := headline(rows, condition):
                say(f"{condition}: {summary}")


@contextmanager
def _leaving_a_trace(record: Record, halt: Callable[[], None]) -> Iterator[None]:
    """Even a fault in limen itself brings the presenter to rest and is journalled."""
    try:
        yield
    except Exception:
        halt()
        with suppress(JournalError):
            record.add(events.Faulted, message=traceback.format_exc())
        raise


@contextmanager
def _ending_on_signals(controls: Controls) -> Iterator[None]:
    """Ctrl-C, a kill or a closed terminal asks the loop to end; none breaks into a write."""

    def end(number: int, frame: object) -> None:
        name = "Ctrl-C" if number == signal.SIGINT else signal.Signals(number).name
        controls.send(Command("end", "signal", name))

    wanted = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    previous = {each: signal.signal(each, end) for each in wanted}
    try:
        yield
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)
