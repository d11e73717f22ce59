"""Read a config file into plain values, without YAML 1.1's surprises.

PyYAML reads `1e-3` as text, `no` as false and `010` as 8, keeps the last of two equal keys and
expands aliases without limit. So it only parses here, and the values are made below.
"""

import re
from collections.abc import Iterator
from itertools import count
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
_QUOTED_OR_ODD_SPACE = re.compile(r"""(?<!\w)("[^"\n]*"|'[^'\n]*')|^(\t+)|[\t\xa0]""", re.MULTILINE)
_TOO_LARGE = (
    f"a config may nest {MAX_CONFIG_DEPTH} deep and hold {MAX_CONFIG_VALUES:,} values at most, "
    "with its aliases written out. Simplify it."
)


def read_yaml(path: Path) -> Any:
    with path.open("rb") as file:
        raw = file.read(MAX_CONFIG_BYTES + 1)
    if len(raw) > MAX_CONFIG_BYTES:
        raise InputError(f"a config may have {MAX_CONFIG_BYTES // 1024} KiB at most. Split it.")
    try:
        return parse_yaml(raw.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8. Save the config as UTF-8 text.") from None


def parse_yaml(text: str) -> Any:
    text = _QUOTED_OR_ODD_SPACE.sub(lambda m: m[1] or (m[2] or " ").expandtabs(4), text)
    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        remedy = "Check the brackets and quotes, and that the indentation lines up, in spaces."
        if "escape" in str(error.problem):
            remedy = "Put text with a backslash in single quotes."
        raise InputError(f"line {line}: {error.problem}. {remedy}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{str(error).splitlines()[0]}. Save the file as UTF-8 text.") from None
    except RecursionError:
        raise InputError(_TOO_LARGE) from None
    return _value(root, 0, count(1)) if root else None


def _value(node: yaml.Node, depth: int, values_made: Iterator[int]) -> Any:
    if next(values_made) > MAX_CONFIG_VALUES or depth > MAX_CONFIG_DEPTH:
        raise InputError(_TOO_LARGE)
    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style else _plain(node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, depth + 1, values_made) for item in node.value]
    _check_keys([key for key, _ in node.value])
    values = {key.value: _value(item, depth + 1, values_made) for key, item in node.value}
    merged = values.pop("<<") if isinstance(values.get("<<"), dict) else {}
    return merged | values


def _check_keys(keys: list[yaml.Node]) -> None:
    lines: dict[str, int] = {}
    for key in keys:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"line {line}: a key must be a plain name.")
        if (name := normalise_name(key.value)) in lines:
            raise InputError(
                f"line {line}: the key '{key.value}' is repeated from line {lines[name]}. Keep one."
            )
        lines[name] = line


def _plain(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text):
        return float(text)
    return _WORDS.get(text.lower(), text)
