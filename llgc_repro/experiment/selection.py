"""`select`: one curve from the outcomes of several variants."""

from collections import Counter
from collections.abc import Mapping

from llgc_repro.experiment.jobs import Outcome, Task
from llgc_repro.methods.variants import ORACLE
from llgc_repro.support.arrays import DECIMALS_COMPARED


def select(rule: str, outcomes: Mapping[Task, Outcome]) -> Outcome:
    """On each split, the trial of the variant that `rule` picks. Of equals, the first listed.

    A grid may reach settings that do not work, such as a tiny width. Those are left out.
    """
    working = {task: outcome for task, outcome in outcomes.items() if not outcome.failure}
    failures = [f"{task.name}: {each.failure}" for task, each in outcomes.items() if each.failure]
    if not working:
        return Outcome(failure=failures[0])
    notes = [note for outcome in working.values() for note in outcome.notes]
    notes += [f"left out of the choice, since it failed: {failure}" for failure in failures]
    result = Outcome(build=_total_build(working), notes=list(dict.fromkeys(notes)))
    picks: Counter[Task] = Counter()
    for split in range(len(next(iter(working.values())).trials)):
        task, seconds = (_by_accuracy if rule == ORACLE else _by_left_out)(working, split)
        picks[task] += 1
        picked = working[task]
        result.trials.append(
            picked.trials[split] | {"solve_seconds": seconds, "selected": task.name}
        )
        result.predictions += picked.predictions[split : split + 1]
    usual = working[picks.most_common(1)[0][0]]
    result.graph, result.edges = usual.graph, usual.edges
    return result


def _by_accuracy(outcomes: Mapping[Task, Outcome], split: int) -> tuple[Task, float]:
    trials = {task: outcome.trials[split] for task, outcome in outcomes.items()}
    best = max(trials, key=lambda task: trials[task]["accuracy"])
    return best, sum(trial["solve_seconds"] for trial in trials.values())


def _by_left_out(outcomes: Mapping[Task, Outcome], split: int) -> tuple[Task, float]:
    scores = {task: outcome.left_out[split] for task, outcome in outcomes.items()}

    def merit(task: Task) -> tuple[float, float]:
        return scores[task]["hits"], round(scores[task]["probability"], DECIMALS_COMPARED)

    best = max(scores, key=merit)
    seconds_to_pick = sum(score["seconds"] for score in scores.values())
    return best, seconds_to_pick + outcomes[best].trials[split]["solve_seconds"]


def _total_build(outcomes: Mapping[Task, Outcome]) -> dict[str, object]:
    """A selection is charged for all of its variants, and for each of their graphs once."""
    builds = [outcome.build for outcome in outcomes.values()]
    graph_seconds = {
        (task.method.shared_graph, task.scale): outcome.build["graph_seconds"]
        for task, outcome in outcomes.items()
    }
    return builds[0] | {
        "graph_seconds": sum(graph_seconds.values()),
        "prepare_seconds": sum(build["prepare_seconds"] for build in builds),
        "approximate": any(build["approximate"] for build in builds),
    }
