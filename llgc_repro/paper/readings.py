"""The readings of the paper that a run covers: each is one variant of each of its four methods."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from llgc_repro.experiment.results import MethodAtScale, RunRecord
from llgc_repro.methods import NAMING_KEYS, as_entry, parse_method
from llgc_repro.methods.variants import setting_text
from llgc_repro.tables.source import BUNDLED

PROPOSED = "l0-kmeans"
RIVALS = ("rbf", "l1", "l0")
FOUR = (*RIVALS, PROPOSED)
VOTE = "kmeans-vote"
SAMPLING = "random"  # the paper's own
DEFAULT_READING = "defaults"
MOST_READINGS = 1000
# Where the search of configs/sensitivity.yaml came nearest to the paper: configs/searched.yaml.
_SEARCHED = {"rbf": [{"sigma": 1}], PROPOSED: [{"clusters": 5}]}


class Case(NamedTuple):
    """What the claims are judged under: a reading's name, with a scale and a sampling."""

    reading: str
    scale: str
    sampling: str


# For each case, the method in each of `FOUR`, and its `VOTE` if it has one.
Cases = dict[Case, dict[str, MethodAtScale]]


class PaperVariant(NamedTuple):
    name: str
    kind: str
    departures: dict[str, Any]

    def disagreements(self, other: "PaperVariant") -> int:
        shared = _defaults(self.kind).keys() & _defaults(other.kind).keys()
        departed = shared & (self.departures.keys() | other.departures.keys())
        return sum(self.departures.get(key) != other.departures.get(key) for key in departed)


def kind_of(entry: dict[str, Any]) -> str:
    """What a method is, whatever its name and settings: `l0`, `knn+poisson`, `1nn`."""
    if "variants" in entry:
        return " or ".join(dict.fromkeys(map(kind_of, entry["variants"])))
    if "graph" not in entry:
        return str(entry.get("method") or entry["classifier"])
    graph, propagation = entry["graph"], entry["propagation"]
    return graph if propagation == "llgc" else f"{graph}+{propagation}"


def paper_kind(entry: dict[str, Any]) -> str:
    return kind_of(entry).removesuffix("-literal")


def is_about_the_paper(record: RunRecord) -> bool:
    """Whether the run has the paper's four methods and no new one, on the paper's data."""
    kinds = {paper_kind(entry) for entry in record.config["methods"]}
    sources = record.config["dataset"]
    on_its_data = all("path" not in source and source["name"] in BUNDLED for source in sources)
    return on_its_data and kinds - {VOTE} == set(FOUR)


def is_the_searched_reading(record: RunRecord) -> bool:
    """By its settings, so that a copy of the config or a merged folder is marked too."""
    variants = _variants_by_kind(record)
    departures = {kind: [each.departures for each in variants[kind]] for kind in _SEARCHED}
    protocol = record.config["scale"], record.samplings
    return departures == _SEARCHED and protocol == (["minmax"], [SAMPLING])


def _variants_by_kind(record: RunRecord) -> dict[str, list[PaperVariant]]:
    """Those that did not fail, with any that keeps to the defaults first."""
    failed = {failure.method for failure in record.failures}
    variants: dict[str, list[PaperVariant]] = {kind: [] for kind in (*FOUR, VOTE)}
    for entry in record.config["methods"]:
        kind = paper_kind(entry)
        if kind in variants and entry["name"] not in failed:
            variants[kind].append(PaperVariant(entry["name"], kind, _departures(entry, kind)))
    for same_kind in variants.values():
        same_kind.sort(key=lambda variant: bool(variant.departures))
    return variants


def readings(record: RunRecord) -> dict[str, dict[str, PaperVariant]]:
    """Each variant of LLGC(l0,K) with each of the rivals' variants that agree with it best.

    So a sweep of α in all four gives a reading for each α, and a sweep of σ beside one of K gives a
    reading for each pair. Each is named by its departures from the defaults, which come first.
    """
    variants = _variants_by_kind(record)
    found: dict[str, dict[str, PaperVariant]] = {}
    for four in _combinations(variants):
        votes = [vote for vote in variants[VOTE] if not vote.disagreements(four[-1])]
        found.setdefault(_name(four), {each.kind: each for each in (*four, *votes[:1])})
        if len(found) == MOST_READINGS:
            break
    return found


def cases_of(record: RunRecord) -> Cases:
    """Without two repeats there is no interval, and so no case."""
    if any(dataset.repeats < 2 for dataset in record.datasets):
        return {}
    scales = {method: record.scales_of(method) for method in record.entries}
    cases: Cases = {}
    for (name, reading), scale in product(readings(record).items(), record.config["scale"]):
        by_kind = {}
        for method, kind, _ in reading.values():
            own = scales[method]
            by_kind[kind] = MethodAtScale(method, scale if scale in own else own[0])
        cases |= {Case(name, scale, sampling): by_kind for sampling in record.samplings}
    return cases


def _combinations(variants: dict[str, list[PaperVariant]]) -> Iterator[tuple[PaperVariant, ...]]:
    if not all(variants[kind] for kind in FOUR):
        return
    # A rival's variant that is no variant's best match still meets its own best match.
    fewest = {
        rival.name: min(map(rival.disagreements, variants[PROPOSED]))
        for kind in RIVALS
        for rival in variants[kind]
    }
    for proposed in variants[PROPOSED]:
        matches = []
        for kind in RIVALS:
            counts = {rival.name: proposed.disagreements(rival) for rival in variants[kind]}
            best = min(counts.values())
            matches.append(
                [each for each in variants[kind] if counts[each.name] in (best, fewest[each.name])]
            )
        yield from product(*matches, [proposed])


def _name(four: tuple[PaperVariant, ...]) -> str:
    """`alpha=0.5` if every method that has the setting agrees, and else `rbf.alpha=0.5`."""
    parts = []
    for variant in four:
        for key, value in variant.departures.items():
            with_the_key = [other for other in four if key in _defaults(other.kind)]
            is_common = all(other.departures.get(key) == value for other in with_the_key)
            owner = "" if is_common else f"{variant.kind}."
            parts.append(f"{owner}{key}={setting_text(value)}")
    return " ".join(dict.fromkeys(parts)) or DEFAULT_READING


@cache
def _defaults(kind: str) -> dict[str, Any]:
    entry = as_entry(parse_method({"method": kind})[1])
    settings = {key: value for key, value in entry.items() if key not in NAMING_KEYS}
    return settings | {"scale": None, "select": None}


def _departures(entry: dict[str, Any], kind: str) -> dict[str, Any]:
    if "variants" in entry:
        first, *others = (_departures(variant, kind) for variant in entry["variants"])
        fixed = {
            key: value
            for key, value in first.items()
            if all(other.get(key) == value for other in others)
        }
        return fixed | {"select": entry["select"]}
    return {
        key: entry[key]
        for key, default in _defaults(kind).items()
        if entry.get(key, default) != default
    }
