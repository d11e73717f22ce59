"""The one error that users' mistakes raise, warnings, and the wording that messages share."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

MOST_NAMES_LISTED = 20

# Unlike `warnings.catch_warnings`, this keeps apart the jobs on a worker's threads.
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


class InputError(ValueError):
    """Something the user can put right. The message gives the place, the cause and the remedy."""


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put `place` before the message of an `InputError` raised in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error.__cause__


def warn(message: str) -> None:
    """Tell the user of something that did not stop the work."""
    collected = _collected.get()
    if collected is None:
        warnings.warn(message, stacklevel=2)
    elif message not in collected:
        collected.append(message)


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """Yield a list, which takes the messages that `warn` is given in the block."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


def unknown(kind: str, name: object, valid: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, with the nearest valid name and the choices."""
    choices = list(valid)
    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(str(name).casefold(), by_folded, n=1)
    guess = f" Did you mean '{by_folded[close[0]]}'?" if close else ""
    more = ", ..." if len(choices) > MOST_NAMES_LISTED else ""
    listed = ", ".join(choices[:MOST_NAMES_LISTED])
    remedy = f"Choose from: {listed}{more}." if choices else "There is none to choose: remove it."
    return f"unknown {kind} {name!r:.80}.{guess} {remedy}"
