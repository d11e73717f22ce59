"""The `list` command: all that a config can name, read off the typed settings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, get_args, get_origin

from llgc_repro.cli.terminal import say

if TYPE_CHECKING:
    from llgc_repro.settings import Settings


def list_choices() -> None:
    """List the data sets, methods and settings that a config can name."""
    from llgc_repro.experiment.config import Config, bundled_configs
    from llgc_repro.graphs import GRAPHS, LITERAL_GRAPHS
    from llgc_repro.methods import METHODS
    from llgc_repro.methods.graph_method import GraphMethod
    from llgc_repro.propagation import PROPAGATIONS
    from llgc_repro.tables.source import BUNDLED, Source

    say(f"Data sets: {', '.join(BUNDLED)} (sonar is a stand-in for the paper's lost panel)")
    say(f"Bundled configs: {', '.join(bundled_configs())}")
    _list_kinds("Graphs (a graph's name alone means LLGC on that graph)", GRAPHS)
    say(f"  The paper's four, built row by row for timing: {', '.join(LITERAL_GRAPHS)}")
    _list_kinds("Propagations", PROPAGATIONS)
    say("\nWith any graph and propagation")
    _list_settings(GraphMethod)
    _list_kinds("Other methods", METHODS)
    say("\nKeys of a config")
    _list_settings(Config)
    say("\nKeys of a data set")
    _list_settings(Source)


def _list_kinds(title: str, kinds: Mapping[str, type[Settings]]) -> None:
    say(f"\n{title}")
    for name, kind in kinds.items():
        say(f"  {name}: {(kind.__doc__ or '').partition(chr(10))[0]}")
        _list_settings(kind)


def _list_settings(kind: type[Settings]) -> None:
    for name, field in kind.model_fields.items():
        if field.exclude:
            continue
        values = [] if field.is_required() or field.default in (None, "") else field.default
        values = values if isinstance(values, list | tuple) else [values]
        default = ", ".join(f"{v:g}" if isinstance(v, float) else str(v).lower() for v in values)
        is_choice = get_origin(field.annotation) is Literal
        choices = f" ({' | '.join(get_args(field.annotation))})" if is_choice else ""
        setting = f"{name}: {default}" if default else name
        say(f"      {setting:<21}  {(field.description or '').rstrip('.')}{choices}")
