"""`label --ask`: show a row, take its class, save it, and choose the next."""

import re
import sys
from contextlib import suppress
from difflib import get_close_matches

from llgc_repro.cli.row_view import RowView
from llgc_repro.cli.terminal import say, say_wrapped
from llgc_repro.labelling.answers import Answer, AnswerFile
from llgc_repro.labelling.given import known_class
from llgc_repro.labelling.labeller import Labeller
from llgc_repro.tables.classes import class_key
from llgc_repro.tables.spelling import as_text, spelling_key
from llgc_repro.tables.table import counted

_COMMANDS = ("skip", "undo", "quit")
_NEW_CLASS = "+"
_SKIPPED = ""
_MOST_CLASSES_LISTED = 30
_SHORTEST_SLIP, _LIKELY_SLIP = 3, 0.8


class Interview:
    def __init__(self, labeller: Labeller, file: AnswerFile, find: str | None) -> None:
        self.labeller, self.inputs, self.file, self.find = labeller, labeller.inputs, file, find
        self.view = RowView(labeller)
        self.answers: dict[int, str] = {}  # of this sitting, in the order given

    def run(self, count: int) -> None:
        """Ask until `count` rows have a class, the user stops, or no row is left."""
        self._complete_with_tab()
        row = self._next_row()
        say(f"\nEach answer is saved in {self.file.path}.")
        while row is not None:
            heading = f"[{self._labelled + 1} of {count}] {self.inputs.where(row)}"
            self._show(row, heading)
            command, name = self._read(row, heading)
            if command == "quit":
                break
            if command == "undo":
                row = self._undo(row)
                continue
            self._record(row, name)
            row = self._next_row() if self._labelled < count else None
        if row is None and self._labelled < count:
            say("\nNo row is left to ask about.")
        say(f"\nSaved {counted(self._labelled, 'new label')}. Run the same command to go on.")

    @property
    def _labelled(self) -> int:
        return sum(name != _SKIPPED for name in self.answers.values())

    @property
    def _classes(self) -> list[str]:
        return list(map(as_text, self.labeller.classes))

    @property
    def _menu(self) -> dict[str, str]:
        """Numbers stand for classes, unless they could be classes themselves."""
        classes = self._classes
        if not all(isinstance(class_key(name), str) for name in classes):
            return {}
        return {str(number): name for number, name in enumerate(classes, 1)}

    @property
    def _keys(self) -> dict[str, str]:
        """What to type for each command: its first letter, unless that is a class."""
        taken = set(map(class_key, self._classes))
        return {word: word if word[0] in taken else word[0] for word in _COMMANDS}

    @property
    def _help(self) -> str:
        commands = [word if key == word else f"{key}: {word}" for word, key in self._keys.items()]
        return f"Type a class, old or new (+s for one called s). Or {', '.join(commands)}."

    def _next_row(self) -> int | None:
        skipped = self.inputs.answers.keys() | self.answers.keys()
        # An undo may have taken away the only row of the class that is sought.
        can_hunt = not self.answers or known_class(self.find, self._classes) in self._classes
        rows = self.labeller.suggest(1, self.find if can_hunt else None, skipped)
        return int(rows[0]) if len(rows) else None

    def _record(self, row: int, name: str) -> None:
        self.answers[row] = name
        self._save()
        earlier_classes = self._classes
        self.labeller.add([row], [name])
        if name == _SKIPPED:
            say("Skipped.")
        elif name not in earlier_classes:
            say(f"{name!r} is a new class. If that was a slip, type {self._keys['undo']}.")

    def _save(self) -> None:
        answers = {row: Answer(name) for row, name in self.answers.items()}
        self.file.save(self.inputs.records, self.inputs.label_name, self.inputs.answers | answers)

    def _undo(self, row: int) -> int:
        """Returns the row to show: the one whose answer was taken back."""
        if not self.answers:
            say(f"Nothing to undo. To change an earlier answer, edit {self.file.path}.")
            return row
        row, name = self.answers.popitem()
        self._save()
        self.labeller.add([row], [None])
        say(f"Took back {name!r}." if name else "Took back the skip.")
        return row

    def _read(self, row: int, heading: str) -> tuple[str, str]:
        """A command, or else a class."""
        replies: dict[str, str] = {}  # to the offer of a class, and the class that each gives
        while True:
            try:
                typed = input("Class> ").strip()
            except (EOFError, KeyboardInterrupt):
                say("")
                return "quit", _SKIPPED
            for command, key in self._keys.items():
                if typed == key or typed.casefold() == command:
                    return command, _SKIPPED
            name = self._class_of(typed)
            is_new = name not in self._classes and not typed.startswith(_NEW_CLASS)
            if is_new and typed.casefold() in replies:
                return "", replies[typed.casefold()]
            if is_new and (meant := _near_miss(name, self._classes)):
                replies = dict.fromkeys(["", "y", "yes"], meant)
                replies |= dict.fromkeys(["n", "no", typed.casefold()], name)
                say(
                    f"{heading}: did you mean {meant!r}? Enter for yes; n for a new class {name!r}."
                )
            elif name.strip("?"):
                return "", name
            elif typed == "?":
                self._show(row, heading, whole=True)
            elif typed.isdecimal():
                say(f"No class has the number {typed}. For a class of that name, type +{typed}.")
            else:
                say(self._help)

    def _class_of(self, typed: str) -> str:
        """Nothing, for a number that is not on the menu."""
        known, menu = as_text(known_class(typed, self._classes)), self._menu
        if known in self._classes:
            return known
        if typed.startswith(_NEW_CLASS):
            return typed.removeprefix(_NEW_CLASS).strip()
        return menu.get(typed, "") if menu and typed.isdecimal() else typed

    def _show(self, row: int, heading: str, *, whole: bool = False) -> None:
        say(f"\n{heading}")
        self.view.show(row, whole=whole)
        entries = [f"{number}={name}" for number, name in self._menu.items()] or self._classes
        if len(entries) > _MOST_CLASSES_LISTED:
            entries = [*entries[:_MOST_CLASSES_LISTED], "... (Tab lists all)"]
        if entries:
            say_wrapped("  ".join(["Classes:", *entries]))
        say(self._help)

    def _complete_with_tab(self) -> None:
        def complete(start: str, place: int) -> str | None:
            names = [name for name in self._classes if name.casefold().startswith(start.casefold())]
            return names[place] if place < len(names) else None

        with suppress(ImportError):  # Windows has none
            if sys.stdin.isatty():
                import readline

                readline.set_completer(complete)
                readline.set_completer_delims("")
                is_apples = "libedit" in (readline.__doc__ or "")
                readline.parse_and_bind("bind ^I rl_complete" if is_apples else "tab: complete")


def _near_miss(typed: str, classes: list[str]) -> str | None:
    """The class that `typed` starts or nearly spells.

    `inactive` is no slip for `active`, nor `type B` for `type A`, nor `im` for `imS`.
    """

    def marks(key: str) -> list[str]:
        return [key[:1], *re.findall(r"\d+|(?<![^\W_])[a-z](?![^\W_])", key)]

    wanted, keys = spelling_key(typed), {spelling_key(name): name for name in classes}
    keys = {key: name for key, name in keys.items() if marks(key) == marks(wanted)}
    close = [key for key in keys if key.startswith(wanted)]
    if len(wanted) > _SHORTEST_SLIP:
        close = close or get_close_matches(wanted, keys, n=1, cutoff=_LIKELY_SLIP)
    return keys[min(close, key=len)] if close and len(wanted) >= _SHORTEST_SLIP else None
