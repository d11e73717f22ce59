"""The command line. It parses and prints, and imports heavy libraries only inside its commands."""

import atexit
import gc
import signal
import sys
import warnings
from threading import Timer
from typing import Annotated, Any

import typer

from llgc_repro.cli import label, run
from llgc_repro.support import VERSION, progress

OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
SECONDS_TO_LEAVE_A_CALLBACK = 0.05

app = typer.Typer(
    help="Learn from a handful of labels, and reproduce Bai & Fan (2015).",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run.run)
app.command()(run.verify)
app.command()(run.report)
label.add_commands(app)
app.command("list")(run.list_choices)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"llgc-repro {VERSION}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, help="Print the version and exit.")


@app.callback()
def _common_options(version: Annotated[bool, _VERSION] = False) -> None:
    pass


def main() -> None:
    # Imports make half a million objects that live to the end, and searching them for garbage, as
    # they load and again at exit, takes a fifth of a short run.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    sys.unraisablehook = _repeat_lost_interrupt
    progress.start_printing()
    warnings.filterwarnings("ignore", module="PIL")  # of odd metadata, in a picture that it reads
    app(prog_name="llgc-repro")


def _repeat_lost_interrupt(lost: Any) -> None:
    """Ctrl-C is swallowed if it lands in a callback from C, of which the compiler makes many."""
    if lost.exc_type is KeyboardInterrupt:
        Timer(SECONDS_TO_LEAVE_A_CALLBACK, signal.raise_signal, [signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(lost)
