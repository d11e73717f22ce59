"""`label --ask`: show a row, take its class, save it, and choose the next."""

import shutil
import sys
import textwrap
from contextlib import suppress
from difflib import get_close_matches
from math import ceil

import numpy as np

from llgc_repro.cli.terminal import say
from llgc_repro.labelling.answers import Answer, AnswerFile
from llgc_repro.labelling.inputs import known_class
from llgc_repro.labelling.labeller import Labeller
from llgc_repro.support.plain_text import aligned, shortened
from llgc_repro.tables.classes import class_key
from llgc_repro.tables.spelling import as_text
from llgc_repro.tables.table import counted

_COMMANDS = ("skip", "undo", "quit")
_NEW_CLASS = "+"
_SKIPPED = ""
_MOST_CLASSES_LISTED = 30
_LONGEST_NAME, _LONGEST_TEXT, _LONGEST_SHORT_CELL = 28, 1_200, 24
_ROWS_IN_ONE_COLUMN, _MOST_COLUMNS = 12, 8
_LIKELY_SLIP = 0.7


class Interview:
    def __init__(self, labeller: Labeller, file: AnswerFile, find: str | None) -> None:
        self.labeller, self.inputs, self.file, self.find = labeller, labeller.inputs, file, find
        self.answers: dict[int, str] = {}  # of this sitting, in the order given

    def run(self, count: int) -> None:
        """Ask until `count` rows have a class, the user stops, or no row is left."""
        self._complete_with_tab()
        row = self._next_row()
        say(f"\nEach answer is saved in {self.file.path}.")
        while row is not None:
            self._show(row, count)
            command, name = self._read()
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
            close = get_close_matches(name, earlier_classes, n=1, cutoff=_LIKELY_SLIP)
            doubt = f"If you meant {close[0]!r}" if close else "If that was a slip"
            say(f"{name!r} is a new class. {doubt}, type {self._keys['undo']}.")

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

    def _read(self) -> tuple[str, str]:
        """A command, or else a class."""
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
            if name.strip("?"):
                return "", name
            if typed.isdecimal():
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

    def _show(self, row: int, count: int) -> None:
        inputs, width = self.labeller.inputs, shutil.get_terminal_size().columns
        shown = inputs.records.table.take(np.array([row]))
        say(f"\n[{self._labelled + 1} of {count}] {inputs.where(row)}")
        say(_laid_out(shown.names, shown.cells([0])[0], width))
        entries = [f"{number}={name}" for number, name in self._menu.items()] or self._classes
        if len(entries) > _MOST_CLASSES_LISTED:
            entries = [*entries[:_MOST_CLASSES_LISTED], "... (Tab lists all)"]
        if entries:
            say(textwrap.fill("  ".join(["Classes:", *entries]), width))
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


def _laid_out(names: list[str], cells: list[str], width: int) -> str:
    """Short cells side by side, so that a wide row fits the screen, and long texts below them."""
    short, lines = [], []
    for name, cell in zip(names, cells, strict=True):
        entry = f"{shortened(name, _LONGEST_NAME)}: {shortened(cell, _LONGEST_TEXT)}"
        if len(cell) <= _LONGEST_SHORT_CELL:
            short.append(entry)
        else:
            lines += textwrap.wrap(entry, width, initial_indent="  ", subsequent_indent="    ")
    return "\n".join([_in_columns(short, width), *lines] if short else lines)


def _in_columns(entries: list[str], width: int) -> str:
    """In as many columns as it takes to be short, or else as there is room for."""
    most = min(ceil(len(entries) / _ROWS_IN_ONE_COLUMN), _MOST_COLUMNS)
    for count in range(most, 0, -1):
        height = ceil(len(entries) / count)
        padded = entries + [""] * (height * count - len(entries))
        text = aligned([padded[top::height] for top in range(height)], count)
        if max(map(len, text.split("\n"))) <= width:
            break
    return text
