"""A picture in the terminal, for `label --ask`."""

from pathlib import Path

import numpy as np
from PIL import ImageOps
from rich.color import Color
from rich.console import Console
from rich.style import Style
from rich.text import Text

from llgc_repro.support.errors import InputError
from llgc_repro.tables.pictures import open_picture

_LINES_FOR_THE_QUESTION, _FEWEST_LINES = 8, 12
_UPPER_HALF = "▀"


def show_picture(file: Path) -> None:
    """In coloured half blocks, which any terminal has, and as a link to see it in full."""
    console = Console()
    lines = max(console.height - _LINES_FOR_THE_QUESTION, _FEWEST_LINES)
    try:
        picture = open_picture(file, 2 * lines)
    except InputError as fault:
        console.print(f"  The picture cannot be shown: {fault}.")
        return
    if console.color_system and not console.no_color:
        pixels = np.asarray(ImageOps.contain(picture, (console.width - 2, 2 * lines))).tolist()
        for upper, lower in zip(pixels[::2], pixels[1::2], strict=False):
            line = Text("  ")
            for top, bottom in zip(upper, lower, strict=True):
                colours = Style(color=Color.from_rgb(*top), bgcolor=Color.from_rgb(*bottom))
                line.append(_UPPER_HALF, colours)
            console.print(line)
    link = file.as_uri()
    console.print(Text.assemble("  ", (link, Style(link=link))), soft_wrap=True)
