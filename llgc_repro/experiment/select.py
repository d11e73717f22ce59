"""`select`: one outcome from those of several variants."""

import json
from collections import Counter
from collections.abc import Mapping

from llgc_repro.experiment.jobs import Outcome, Task
from llgc_repro.methods import as_entry
from llgc_repro.methods.variants import LEAVE_ONE_OUT, ORACLE, VALIDATION, Contender
from llgc_repro.support.arrays import DECIMALS_COMPARED

# What each rule prefers in a trial. A later merit only breaks ties. With one label a class,
# leave-one-out can get none right, and so evenness decides: a poor setting floods one class.
MERITS = {
    LEAVE_ONE_OUT: ("left_out_hits", "left_out_probability", "evenness"),
    VALIDATION: ("validation_hits", "evenness"),
    ORACLE: ("accuracy", "balanced_accuracy"),
}


def select(selection: Contender, outcomes: Mapping[Task, Outcome]) -> Outcome:
    """On each split, the trial of the variant with the most merit, in whatever order they come.

    A grid may reach settings that do not work, such as a tiny width. Those are left out.
    """
    working = {task: outcome for task, outcome in outcomes.items() if not outcome.failure}
    failures = [f"{task.name}: {each.failure}" for task, each in outcomes.items() if each.failure]
    if not working:
        return Outcome(failure=failures[0])
    notes = [note for outcome in working.values() for note in outcome.notes]
    notes += [f"left out of the choice, since it failed: {failure}" for failure in failures]
    result = Outcome(build=_total_build(working), notes=list(dict.fromkeys(notes)))
    if selection.ties_by_order:
        tasks, merits = list(working), MERITS[selection.rule][:-1]
    else:
        tasks, merits = sorted(working, key=_spelt_out), MERITS[selection.rule]
    picks: Counter[Task] = Counter()
    for split, trials in enumerate(zip(*(working[task].trials for task in tasks), strict=True)):
        scores = [[round(trial[key], DECIMALS_COMPARED) for key in merits] for trial in trials]
        task = tasks[scores.index(max(scores))]
        picks[task] += 1
        picked = working[task]
        seconds = sum(trial["solve_seconds"] + trial.get("seconds_to_pick", 0) for trial in trials)
        result.trials.append(
            picked.trials[split] | {"solve_seconds": seconds, "selected": task.name}
        )
        result.predictions += picked.predictions[split : split + 1]
    usual = working[picks.most_common(1)[0][0]]
    result.graph, result.edges = usual.graph, usual.edges
    return result


def _spelt_out(task: Task) -> str:
    return json.dumps([as_entry(task.method), task.scale], sort_keys=True)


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
        "recalls": [recall for build in builds for recall in build["recalls"]],
    }
