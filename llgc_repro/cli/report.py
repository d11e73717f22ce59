"""The `report` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from llgc_repro.cli.run import Force, show_results
from llgc_repro.cli.terminal import plain_errors
from llgc_repro.support.errors import InputError


def report(
    folders: Annotated[
        list[Path], Argument(metavar="DIR...", help="Results folders that share their splits.")
    ],
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="A folder for the merged results.", show_default="in place"),
    ] = None,
    methods: Annotated[
        list[str] | None, Option(metavar="A,B,...", help="Show only these methods.")
    ] = None,
    highlight: Annotated[
        str | None, Option(metavar="NAME", help="Stress this method, and compare the rest with it.")
    ] = None,
    against: Annotated[
        list[str] | None,
        Option(metavar="SETTING", help="Draw accuracy against a swept setting, such as k."),
    ] = None,
    force: Force = False,
) -> None:
    """Redraw the tables, figures and report from stored results, or merge several runs."""
    with plain_errors():
        from llgc_repro.report.report import merge, redraw

        # An option takes one value, so of `--methods a b` the `b` arrives as a folder.
        while methods and len(folders) > 1 and not folders[-1].exists():
            methods.append(str(folders.pop()))
        shown = methods or (), highlight, against or (), force
        if out is not None:
            show_results(merge(folders, out, *shown), out)
        elif len(folders) == 1:
            show_results(redraw(folders[0], *shown), folders[0])
        else:
            raise InputError("to merge several folders, give the result a folder with --out.")
