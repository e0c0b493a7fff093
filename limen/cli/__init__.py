"""The `limen` command."""

import atexit
import gc
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

import limen
from limen.cli import commands
from limen.core.errors import InputError, LimenError


def _print_version(asked: bool) -> None:
    if asked:
        print(f"limen {limen.__version__}")
        raise typer.Exit


def build_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )

    @app.callback()
    def root(
        version: Annotated[
            bool, typer.Option("--version", callback=_print_version, help="Print the version.")
        ] = False,
    ) -> None:
        """Run psychophysics experiments, and fit what they record."""

    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name)(import_module(f"{commands.__name__}.{module.name}").command)
    return app


def main() -> None:
    # Nearly all that a command makes lasts until it exits, so searching it for cycles is waste.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # σ and μ must print even where Windows gives a redirected stream a legacy code page.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        build_app()(prog_name="limen")
    except (LimenError, OSError) as error:
        print(f"limen: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
