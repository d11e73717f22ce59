"""Learn from a handful of labels, and reproduce Bai & Fan (2015)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from llgc_repro.support import VERSION

if TYPE_CHECKING:
    from llgc_repro.graphs import build_graph
    from llgc_repro.labelling.estimator import GraphClassifier
    from llgc_repro.labelling.labeller import Labeller
    from llgc_repro.notebook import run
    from llgc_repro.support.errors import InputError

__version__ = VERSION
__all__ = ["GraphClassifier", "InputError", "Labeller", "build_graph", "run"]
_MODULES = {
    "GraphClassifier": "labelling.estimator",
    "InputError": "support.errors",
    "Labeller": "labelling.labeller",
    "build_graph": "graphs",
    "run": "notebook",
}


def __getattr__(name: str) -> Any:
    # On demand, since scikit-learn takes a second to import and the command line seldom needs it.
    if name not in _MODULES:
        raise AttributeError(f"module 'llgc_repro' has no attribute {name!r}")
    return getattr(import_module(f"llgc_repro.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
