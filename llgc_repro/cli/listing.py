"""The `list` command: all that a config can name, read off the typed settings."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

from llgc_repro.cli.terminal import say

if TYPE_CHECKING:
    from llgc_repro.support.settings import Settings

_KEYS_OF_ANY_METHOD = {
    "name": "What to call it in the results",
    "scale": "Its own scale, in place of the config's",
    "select": "Make one curve of a sweep (leave-one-out | validation | oracle)",
}


def list_choices() -> None:
    """List the data sets, methods and settings that a config can name."""
    from llgc_repro.experiment.config import Config, bundled_configs
    from llgc_repro.graphs import GIVEN_GRAPHS, GRAPHS, LITERAL_GRAPHS
    from llgc_repro.methods import METHODS
    from llgc_repro.methods.graph_method import GraphMethod
    from llgc_repro.propagation import PROPAGATIONS
    from llgc_repro.tables.benchmarks import WITH_PUBLISHED_SPLITS
    from llgc_repro.tables.source import BUNDLED, Source

    say(f"Data sets: {', '.join(BUNDLED)} (sonar is a stand-in for the paper's lost panel)")
    say(f"  Also digits and, with the extra `chapelle`, {', '.join(WITH_PUBLISHED_SPLITS)}")
    say(f"Bundled configs: {', '.join(bundled_configs())}")
    _list_kinds("Graphs (a graph's name alone means LLGC on that graph)", GRAPHS | GIVEN_GRAPHS)
    say(f"  The paper's four, built row by row for timing: {', '.join(LITERAL_GRAPHS)}")
    _list_kinds("Propagations", PROPAGATIONS)
    say("  Or module:function, for your own; graphlearning.ssl:plaplace, for GraphLearning's")
    say("\nWith any graph and propagation")
    _list_settings(GraphMethod)
    _list_kinds("Other methods", METHODS)
    say("\nWith any method")
    for key, description in _KEYS_OF_ANY_METHOD.items():
        _say_setting(key, description)
    say("\nKeys of a config")
    _list_settings(Config)
    say("\nKeys of a data set")
    _list_settings(Source)


def _list_kinds(title: str, kinds: "Mapping[str, type[Settings]]") -> None:
    say(f"\n{title}")
    for name, kind in kinds.items():
        first_line = (kind.__doc__ or "").partition("\n")[0]
        say(f"  {name}: {first_line}")
        _list_settings(kind)


def _list_settings(kind: "type[Settings]") -> None:
    for name, field in kind.model_fields.items():
        if field.exclude:
            continue
        default = "" if field.is_required() else _as_text(field.default)
        description = (field.description or "").rstrip(".")
        if get_origin(field.annotation) is Literal:
            description += f" ({' | '.join(get_args(field.annotation))})"
        _say_setting(f"{name}: {default}" if default else name, description)


def _as_text(default: Any) -> str:
    if isinstance(default, list | tuple):
        return ", ".join(map(_as_text, default))
    if isinstance(default, float):
        return f"{default:g}"
    return "" if default is None else str(default).lower()


def _say_setting(setting: str, description: str) -> None:
    say(f"      {setting:<21}  {description}")
