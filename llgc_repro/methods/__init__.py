"""Features and a few labels to a class for every row."""

from collections.abc import Mapping
from typing import Any

from llgc_repro.methods.base import Method
from llgc_repro.methods.graph_method import NAMED_GRAPHS, GraphMethod
from llgc_repro.methods.imported import ImportedClassifier
from llgc_repro.methods.user_code import names_code
from llgc_repro.propagation import PROPAGATIONS
from llgc_repro.support.errors import InputError
from llgc_repro.support.settings import Registry, choose, normalise_name

# Besides these, each graph's name is a method: LLGC on that graph.
METHODS: Registry[Method] = Registry(
    {
        "auto": "auto:Auto",
        "majority": "methods.controls:Majority",
        "1nn": "methods.controls:NearestLabel",
        "logistic": "methods.scikit:Logistic",
        "kmeans-vote": "methods.controls:KMeansVote",
        "correct-and-smooth": "methods.scikit:CorrectAndSmooth",
    }
)
NAMING_KEYS = ("method", "graph", "classifier")


def parse_method(entry: Mapping[str, Any]) -> tuple[str, Method]:
    """The default name and the method for a flat entry, such as `{"graph": "knn", "k": 7}`."""
    named = [key for key in entry if normalise_name(key) in NAMING_KEYS]
    if len(named) != 1:
        raise InputError(
            "give exactly one of the keys 'method', 'graph' and 'classifier', "
            "such as {graph: knn, k: 7, propagation: poisson}."
        )
    key, name = normalise_name(named[0]), entry[named[0]]
    settings = {other: value for other, value in entry.items() if other != named[0]}
    if key == "classifier":
        classifier = ImportedClassifier.from_entry(name, settings)
        return classifier.short_name, classifier
    if key == "method" and not names_code(name):
        if normalise_name(name) in PROPAGATIONS:
            raise InputError(
                f"'{name}' is a propagation, and needs a graph: "
                f"write {{graph: knn, propagation: {normalise_name(name)}}}."
            )
        name = choose("method", name, [*METHODS, *NAMED_GRAPHS])
        if name in METHODS:
            return name, METHODS[name].parse(settings)
    method = GraphMethod.from_entry(name, settings)
    return method.short_name, method


def as_entry(method: Method) -> dict[str, Any]:
    """The entry, with every setting spelt out, that `parse_method` reads back as `method`."""
    name = METHODS.name_of(method)
    return ({"method": name} if name else {}) | method.as_entry()
