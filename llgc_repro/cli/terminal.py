"""How commands show tables, progress and errors."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

import typer

from llgc_repro.support.errors import InputError
from llgc_repro.support.plain_text import aligned
from llgc_repro.support.progress import display

if TYPE_CHECKING:
    from llgc_repro.report.document import TextTable

DIFFERENT, BAD_INPUT, INTERRUPTED = 1, 2, 130


def say(text: object, *, err: bool = False) -> None:
    """Print users' text, less any character that a terminal would obey or cannot encode."""
    encoding = sys.stdout.encoding or "utf-8"
    harmless = re.sub(r"[\0-\t\v-\x1f\x7f-\x9f]", " ", str(text))
    typer.echo(harmless.encode(encoding, "replace").decode(encoding), err=err)


def say_wrapped(*texts: str, err: bool = False) -> None:
    """On a terminal, break long lines between words. An indented line, as of a table, stays."""
    is_terminal = (sys.stderr if err else sys.stdout).isatty()
    width = shutil.get_terminal_size().columns
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    for line in (line for text in texts for line in text.split("\n")):
        say(wrapper.fill(line) if is_terminal and not line.startswith(" ") else line, err=err)


def fail(message: str, status: int) -> NoReturn:
    say(message, err=True)
    raise typer.Exit(status)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn what a user can put right into one message and an exit status."""
    try:
        yield
    except InputError as error:
        fail(f"Error: {error}", BAD_INPUT)
    except BrokenPipeError:
        raise  # as from `| head`, which Typer ends quietly
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        remedy = "Check the path, its permissions and the free space; earlier results are whole."
        fail(f"Error: {place}{error.strerror or error}. {remedy}", BAD_INPUT)
    except MemoryError:
        fail("Error: out of memory. Use fewer rows, or a sparse graph such as knn.", BAD_INPUT)
    except KeyboardInterrupt:
        fail("Interrupted. All that was saved is whole, and the same command goes on.", INTERRUPTED)


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show the stages of the work in the block, if someone is watching."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    name = TextColumn("{task.description}", markup=False)
    columns = name, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        # A bar redraws as it is added, which would slow a run of many small stages.
        bars.refresh = lambda: None  # type: ignore[method-assign]
        token = display.set(bars)
        try:
            yield
        finally:
            display.reset(token)


def show(table: "TextTable") -> None:
    say(f"\n{table.caption}")
    say(aligned([table.header, *table.rows], table.text_columns))
    if table.note:
        say(table.note)
