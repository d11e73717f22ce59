"""The parts of a report, and their Markdown, LaTeX and HTML. Every text in them is escaped."""

import base64
import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from llgc_repro.numerics.statistics import Interval
from llgc_repro.report.names import typeset

NO_VALUE = "–"


@dataclass(frozen=True)
class Cell:
    """A table's text with a tone: `best`, which is bold, or `good`, `mixed` or `bad`."""

    text: str
    tone: str = ""
    detail: str = ""  # set smaller, below the text, where a format can

    def __str__(self) -> str:
        return f"{self.text} {self.detail}" if self.detail else self.text


@dataclass(frozen=True)
class TextTable:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]  # each cell is a `Cell`, or plain text
    notes: Sequence[str] = ()
    text_columns: int = 1  # these are set flush left, and the numbers after them flush right
    label: str = ""  # LaTeX refers to the table as `tab:<run>-<label>`

    @property
    def note(self) -> str:
        return " ".join(self.notes)


@dataclass(frozen=True)
class Picture:
    path: Path
    caption: str

    @property
    def data_address(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.path.read_bytes()).decode()


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[str | TextTable | Picture]


def percent(share: float) -> str:
    return NO_VALUE if math.isnan(share) else f"{100 * share:.1f}"


def points(difference: float) -> str:
    return f"{100 * difference:+z.1f}".replace("-", "−")


def plus_or_minus(text: str, share: float | None) -> str:
    return text if share is None or math.isnan(share) else f"{text}\xa0±\xa0{percent(share)}"


def difference_cell(interval: Interval, flag: str = "") -> Cell:
    """A difference in points with its interval, toned if that excludes zero."""
    mean, low, high = interval
    ends = "" if math.isnan(low) else f"[{points(low)},\xa0{points(high)}]"
    tone = "good" if low > 0 else "bad" if high < 0 else ""
    return Cell(flag + points(mean), tone, detail=ends)


def best_if(is_best: bool, text: str, detail: str = "") -> Cell:
    return Cell(text, "best" if is_best else "", detail)


def write_document(path: Path, title: str, sections: Sequence[Section]) -> None:
    """Markdown, HTML or LaTeX, by the suffix. LaTeX takes only tables, labelled by the title."""
    template = _TEMPLATES.get_template(f"document{path.suffix}")
    text = template.render(title=title, sections=[each for each in sections if each.blocks])
    path.write_text(text, encoding="utf-8", newline="\n")


def markdown_text(text: object) -> str:
    # `_` inside a word and a lone `[` mean nothing, and are common in names.
    special = r"[\\`*<>|$~#]|&(?=\S)|(?<!\w)_|_(?![^\W_])|\](?=[(\[:])"
    return re.sub(special, r"\\\g<0>", " ".join(str(text).split()))


_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: "{" + character + "}" for character in "[]*`"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "ß": r"\ss{}"},
    **{"±": r"$\pm$", "×": r"$\times$", "−": "$-$", "†": r"$\dagger$", "–": "--"},
    **{"‡": r"$\ddagger$", "§": r"\S{}", "σ": r"$\sigma$", "α": r"$\alpha$"},
    **{"ℓ": r"$\ell$", "₀": "$_0$", "₁": "$_1$"},
}
_PLAIN_ACCENTS = "\u0300\u0301\u0302\u0303\u0308"


def latex_text(text: object) -> str:
    def escaped(character: str) -> str:
        base, *accents = list(unicodedata.normalize("NFD", character))
        if " " <= base <= "~" and all(accent in _PLAIN_ACCENTS for accent in accents):
            return character
        return rf"\llgcchar{{{ord(character):04X}}}"

    words = " ".join(str(text).split())
    return "".join(_LATEX.get(each) or escaped(each) for each in typeset(words))


def latex_key(text: str) -> str:
    """For `\\label`: any character but the plainest becomes its number."""
    return re.sub(r"[^A-Za-z0-9._-]", lambda found: f"{ord(found[0]):x}", text.replace(" ", "-"))


_TEMPLATES = Environment(
    loader=PackageLoader("llgc_repro.report"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    comment_start_string="{##",  # LaTeX writes `{#1}`
)
_TEMPLATES.globals |= {"tex": latex_text, "key": latex_key}
_TEMPLATES.filters["md"] = markdown_text
_TEMPLATES.filters["cell"] = lambda cell: cell if isinstance(cell, Cell) else Cell(cell)
_TEMPLATES.tests["table"] = lambda block: isinstance(block, TextTable)
_TEMPLATES.tests["picture"] = lambda block: isinstance(block, Picture)
