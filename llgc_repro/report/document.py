"""The parts of a report, and their Markdown, LaTeX and HTML. Every text in them is escaped."""

import base64
import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from llgc_repro.numerics.statistics import SIGNIFICANCE, Interval
from llgc_repro.report.names import typeset

NO_VALUE = "–"
_SMALLEST_P_SHOWN = 0.001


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
    rows: Sequence[Sequence[str | Cell]]
    note: str = ""
    text_columns: int = 1  # these are set flush left, and the numbers after them flush right
    label: str = ""  # LaTeX refers to the table as `tab:<run>-<label>`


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


def p_cell(p: float) -> Cell:
    text = f"{p:.3f}" if p >= _SMALLEST_P_SHOWN else f"<\xa0{_SMALLEST_P_SHOWN}"
    return Cell(text, "best" if p < SIGNIFICANCE else "")


def write_document(path: Path, title: str, sections: Sequence[Section]) -> None:
    """Markdown or HTML, by the suffix."""
    _render(path, title=title, sections=[section for section in sections if section.blocks])


def write_latex(path: Path, tables: Sequence[TextTable], run_name: str) -> None:
    _render(
        path,
        tables=tables,
        tex=lambda text: latex_text(typeset(str(text))),
        key=lambda label: latex_key(f"{run_name}-{label}"),
    )


def _render(path: Path, **values: Any) -> None:
    template = _templates().get_template(f"document{path.suffix}")
    path.write_text(template.render(**values), encoding="utf-8", newline="\n")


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

    return "".join(_LATEX.get(each) or escaped(each) for each in " ".join(str(text).split()))


def latex_key(text: str) -> str:
    """For `\\label`: any character but the plainest becomes its number."""
    return re.sub(r"[^A-Za-z0-9._-]", lambda found: f"{ord(found[0]):x}", text.replace(" ", "-"))


@cache
def _templates() -> Any:
    environment = Environment(
        loader=PackageLoader("llgc_repro.report"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        comment_start_string="{##",  # LaTeX writes `{#1}`
    )
    environment.filters |= {
        "md": markdown_text,
        "cell": lambda cell: cell if isinstance(cell, Cell) else Cell(cell),
    }
    environment.tests |= {
        "table": lambda block: isinstance(block, TextTable),
        "picture": lambda block: isinstance(block, Picture),
    }
    return environment
