"""The one error that users' mistakes raise, and the wording that its messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

MOST_NAMES_LISTED = 20


class InputError(ValueError):
    """Something the user can put right. The message gives the place, the cause and the remedy."""


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put `place` before the message of an `InputError` raised in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error.__cause__


def unknown(kind: str, name: object, valid: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, with the nearest valid name and the choices."""
    choices = list(valid)
    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(str(name).casefold(), by_folded, n=1)
    guess = f" Did you mean '{by_folded[close[0]]}'?" if close else ""
    more = ", ..." if len(choices) > MOST_NAMES_LISTED else ""
    listed = ", ".join(choices[:MOST_NAMES_LISTED])
    remedy = f"Choose from: {listed}{more}." if choices else "There is none to choose: remove it."
    return f"unknown {kind} {name!r}.{guess} {remedy}"
