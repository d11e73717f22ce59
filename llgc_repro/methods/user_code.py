"""Finding and running the code that a config names, and saying where it went wrong."""

import os
import pkgutil
import re
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from llgc_repro.support.errors import InputError

_NOT_THE_USERS = (
    f"{Path(__file__).parents[1]}{os.sep}",
    *(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")),
    "<frozen",
)
_SENT_TO_A_WORKER = "<dynamic-code>"  # the file that cloudpickle gives a function
_INSTALLED = ("site-packages", "dist-packages")


def names_code(value: object) -> bool:
    """Whether it has the form `package.module:attribute`, or is a function or class itself."""
    return callable(value) or bool(re.fullmatch(r"\w+(\.\w+)*[.:]\w+", str(value)))


def import_name(code: Any) -> str:
    """What a config would call a function or a class."""
    if isinstance(code, str):
        return code
    attribute = getattr(code, "__name__", type(code).__name__).strip("<>")
    return f"{getattr(code, '__module__', None) or '__main__'}:{attribute}"


def top_module(name: str) -> str:
    return re.split("[.:]", name)[0]


@contextmanager
def running(name: str, remedy: str = "") -> Iterator[None]:
    """Report whatever a user's code raises, an exit included, with its file and line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        place = _place_in_users_code(error)
        if isinstance(error, InputError) and not place:
            raise
        cause = error.msg if isinstance(error, SyntaxError) else error
        source = f"{type(error).__name__} from {name}"
        message = f"{source}, {place}: {cause}" if place else f"{source}: {cause}{remedy}"
        raise InputError(message) from error


def load(name: str) -> Any:
    remedy = ". For `graph` in mine.py, beside the config or in this folder, write mine:graph."
    if top_module(name) == "graphlearning":
        remedy = ". Check the spelling."
        if not find_spec("graphlearning"):
            raise InputError(
                f"'{name}' comes with the extra `graphlearning`: pip install graphlearning"
            )
    with running(f"importing '{name}'", remedy):
        found = pkgutil.resolve_name(name)
    if not callable(found):
        raise InputError(f"'{name}' is not a function or a class. Name one, as module:attribute.")
    return found


def look_in(folder: Path, module: str) -> None:
    """Let `module` be imported from `folder` or the working folder."""
    sys.path += [place for place in map(str, (folder, Path.cwd())) if place not in sys.path]
    beside = folder / f"{module}.py"
    found = find_spec(module) if beside.exists() else None
    if found and not (found.has_location and beside.samefile(str(found.origin))):
        raise InputError(
            f"{beside} is hidden by another module of that name, {found.origin}. Rename it, "
            "or take one folder at a time."
        )


def modules_beside(name: str) -> list[ModuleType]:
    """The imported Python modules in the folder that holds `name`'s, unless that is installed."""
    folder = _folder_of(sys.modules.get(top_module(name)))
    if folder is None or folder.name in _INSTALLED or str(folder).startswith(_NOT_THE_USERS):
        return []
    others = {key: module for key, module in sys.modules.copy().items() if key.isidentifier()}
    del others[top_module(__name__)]
    return [module for module in others.values() if _folder_of(module) == folder]


def _folder_of(module: ModuleType | None) -> Path | None:
    """Where a module or a package was found, if it is Python source."""
    file = Path(getattr(module, "__file__", None) or "")
    if file.suffix != ".py":
        return None
    return file.parents[1] if file.stem == "__init__" else file.parent


def _place_in_users_code(error: BaseException) -> str:
    """The last line that ran, outside this package and the installed libraries."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}, line {error.lineno}"
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        file = frame.f_code.co_filename
        if file == _SENT_TO_A_WORKER:
            file = frame.f_globals.get("__file__", file)
        # Compiled libraries give their sources' relative paths.
        if not file.startswith(_NOT_THE_USERS) and not file.endswith(".pyx"):
            return f"{file}, line {line}"
    return ""
