"""Tables as plain text."""

from collections.abc import Iterable

from rich.cells import cell_len


def aligned(rows: Iterable[Iterable[object]], text_columns: int = 1) -> str:
    """Columns that are never cut or wrapped, so that they can be searched and pasted.

    The first `text_columns` are set flush left, and the numbers after them flush right.
    """
    texts = [[" ".join(str(cell).split()) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    lines = []
    for row in texts:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [
            cell + gap if place < text_columns else gap + cell
            for place, (cell, gap) in enumerate(zip(row, gaps, strict=True))
        ]
        lines.append(f"  {'  '.join(cells)}".rstrip())
    return "\n".join(lines)


def shortened(text: str, longest: int) -> str:
    """On one line, and cut with an ellipsis if it is longer."""
    line = " ".join(text.split())
    return line if len(line) <= longest else f"{line[: longest - 1]}…"
