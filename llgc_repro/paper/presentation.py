"""The paper's names for its methods, how its figure draws them, and its captions."""

import re

from llgc_repro.experiment.config import bundled_configs
from llgc_repro.experiment.record import RunRecord
from llgc_repro.paper.claims import NAMED_DATASETS, STAND_IN
from llgc_repro.paper.readings import PROPOSED, ROLES, VOTE, paper_role, variants_by_role
from llgc_repro.report.names import Presentation, Stroke
from llgc_repro.report.strokes import DASH_DOTTED, DASHED, DOTTED, SOLID
from llgc_repro.support.drawing import BLUE, GREEN, VERMILION

TITLES = {"rbf": "LLGC", "l1": "LLGC(l1)", "l0": "LLGC(l0)", PROPOSED: "LLGC(l0,K)"}
# Where the search of configs/sensitivity.yaml came nearest to the paper: configs/searched.yaml.
_SEARCHED = {"rbf": [{"sigma": 1}], PROPOSED: [{"clusters": 5}]}
_FOUND_BY_SEARCH = (
    "Found by search: σ = 1, K = 5 and min-max scaling were picked because they come nearest to "
    "the paper's result. The paper does not state them."
)
_STROKES = {
    PROPOSED: Stroke(VERMILION, "o", SOLID),
    "rbf": Stroke(BLUE, "s", DASHED),
    "l1": Stroke(GREEN, "^", DASH_DOTTED),
    "l0": Stroke("#555555", "v", DOTTED),
}
_TYPOGRAPHY = {"LLGC(l0": "LLGC(ℓ₀", "LLGC(l1": "LLGC(ℓ₁"}
_ASIDES = {"datasets": "the paper's Table 1", "timing": "the paper's Table 2"}
# A name that the runner made, and not the user: the graph, its settings, how it was tuned.
_DEFAULT_NAME = re.compile(r"(?P<role>[\w-]+?)(?P<literal>-literal)?(?P<rest>\[.*| \(.*)?")


def presentation(record: RunRecord) -> Presentation:
    titles, strokes = {}, {}
    for entry in record.config["methods"]:
        name, kind = entry["name"], paper_role(entry)
        parts = _DEFAULT_NAME.fullmatch(name)
        if kind in TITLES and parts and parts["role"] == kind:
            title = f"{TITLES[kind]}, row by row" if parts["literal"] else TITLES[kind]
            titles[name] = f"{title} {parts['rest'].strip()}" if parts["rest"] else title
            strokes[name] = _STROKES[kind]
    is_its_own_config = record.name in bundled_configs() and is_about_the_paper(record)
    return Presentation(
        titles,
        strokes,
        _TYPOGRAPHY,
        asides=_ASIDES if is_its_own_config else {},
        caveat=_FOUND_BY_SEARCH if _is_the_searched_reading(record) else "",
    )


def is_about_the_paper(record: RunRecord) -> bool:
    """Whether the run has the paper's four methods and no new one, on the paper's data."""
    roles = {paper_role(entry) for entry in record.config["methods"]}
    on_its_data = all(
        "path" not in source and source["name"] in {*NAMED_DATASETS, STAND_IN}
        for source in record.config["dataset"]
    )
    return on_its_data and roles - {VOTE} == set(ROLES)


def _is_the_searched_reading(record: RunRecord) -> bool:
    """By its settings, so that a copy of the config or a merged folder is marked too."""
    variants = variants_by_role(record)
    departures = {kind: [each.departures for each in variants[kind]] for kind in _SEARCHED}
    protocol = record.config["scale"], record.samplings
    return departures == _SEARCHED and protocol == (["minmax"], ["random"])
