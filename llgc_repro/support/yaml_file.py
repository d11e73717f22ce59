"""Read a config file into plain values, without YAML 1.1's surprises.

PyYAML reads `1e-3` as text, `no` as false and `010` as 8, keeps the last of two equal keys and
expands aliases without limit. So it only parses here, and the values are made below.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from llgc_repro.support.errors import InputError
from llgc_repro.support.limits import MAX_CONFIG_BYTES, MAX_CONFIG_DEPTH, MAX_CONFIG_VALUES
from llgc_repro.support.settings import normalise_name

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
# A leading zero leaves text: `010` is then 10 as a setting, and `010` as a column's name.
_INTEGER = re.compile(r"[-+]?(0|[1-9]\d{0,30})")
_DECIMAL = re.compile(r"[-+]?((\d+\.\d*|\.\d+)(e[-+]?\d+)?|\d+e[-+]?\d+)", re.IGNORECASE)
# YAML takes neither tabs nor no-break spaces for spaces, yet editors and web pages insert them.
_INDENT = re.compile(r"^[ \t\xa0]+", re.MULTILINE)
_ODD_SPACE = re.compile(
    r"""
    (?<=[:,-]) [\t\xa0]+                      # after punctuation,
    | (?<![\t\xa0]) [\t\xa0]++ (?=\s|\#|$)    # or before a space, a comment or the end
    """,
    re.VERBOSE,
)
_SPACES_A_TAB = 4


def read_yaml(path: Path) -> Any:
    with path.open("rb") as file:
        raw = file.read(MAX_CONFIG_BYTES + 1)
    if len(raw) > MAX_CONFIG_BYTES:
        raise InputError(f"a config may have {MAX_CONFIG_BYTES // 1024} KiB at most. Split it.")
    try:
        text = raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8. Save the config as UTF-8 text.") from None
    return parse_yaml(text)


def parse_yaml(text: str) -> Any:
    text = _INDENT.sub(lambda indent: " " * len(indent[0].expandtabs(_SPACES_A_TAB)), text)
    text = _ODD_SPACE.sub(" ", text)
    try:
        _check_depth(text)
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        remedy = "Check the brackets and quotes, and that the indentation lines up, in spaces."
        if "escape" in str(error.problem):
            remedy = "Put text with a backslash in single quotes."
        raise InputError(f"line {line}: {error.problem}. {remedy}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{str(error).splitlines()[0]}. Save the file as UTF-8 text.") from None
    return _Builder().value(root) if root else None


def _check_depth(text: str) -> None:
    """Refuse deep nesting before the recursive composer meets it."""
    depth = 0
    for event in yaml.parse(text, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_CONFIG_DEPTH:
            raise _too_large()


def _too_large() -> InputError:
    return InputError(
        f"a config may nest {MAX_CONFIG_DEPTH} deep and hold {MAX_CONFIG_VALUES:,} values at "
        "most, with its aliases written out. Simplify it."
    )


@dataclass
class _Builder:
    values_made: int = 0

    def value(self, node: yaml.Node, depth: int = 0) -> Any:
        self.values_made += 1
        if self.values_made > MAX_CONFIG_VALUES or depth > MAX_CONFIG_DEPTH:
            raise _too_large()
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, depth + 1) for item in node.value]
        return node.value if getattr(node, "style", None) else _plain(node.value)

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        values: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        lines: dict[str, int] = {}
        for key_node, value_node in node.value:
            key, line = key_node.value, key_node.start_mark.line + 1
            if not isinstance(key, str):
                raise InputError(f"line {line}: a key must be a plain name.")
            if normalise_name(key) in lines:
                raise InputError(
                    f"line {line}: the key '{key}' is repeated from line "
                    f"{lines[normalise_name(key)]}. Keep one."
                )
            lines[normalise_name(key)] = line
            value = self.value(value_node, depth)
            if key == "<<" and isinstance(value, dict):
                merged = value
            else:
                values[key] = value
        return merged | values


def _plain(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text):
        return float(text)
    return _WORDS.get(text.lower(), text)
