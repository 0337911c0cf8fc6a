"""What went wrong in a class's queries. `class_names` are by place in the described set."""

from collections import Counter
from collections.abc import Sequence

from shapefilter.collection.sources import Source
from shapefilter.evaluation.queries import ShapeClass
from shapefilter.evaluation.results import Confusion, Found, Typical
from shapefilter.evaluation.trials import Ranked, Trial


def confusions(of: ShapeClass, trials: list[Trial], class_names: dict[int, str]) -> list[Confusion]:
    """The classes that took places in the first tier, where only matches should be."""
    places = sum(len(of.members) - len(trial.examples) for trial in trials)
    taken = Counter(class_names.get(at, "") for trial in trials for at in trial.intruders.tolist())
    largest = sorted(taken.items(), key=lambda item: (-item[1], item[0]))
    return [Confusion(name, count, count / places) for name, count in largest]


def typical_query(
    of: ShapeClass, trials: list[Trial], sources: Sequence[Source], class_names: dict[int, str]
) -> Typical:
    """A faultless query is chosen only if all are, since it would hide the others' errors."""
    flawed = [trial for trial in trials if trial.errors]
    by_auc = sorted(flawed or trials, key=lambda trial: trial.figures[0, 0, 0])
    trial = by_auc[(len(by_auc) - 1) // 2]
    verdicts = dict.fromkeys(of.relatives.tolist(), "sibling")
    verdicts |= dict.fromkeys(of.members.tolist(), "match")

    def found(candidates: list[Ranked]) -> list[Found]:
        return [
            Found(sources[at], score, class_names.get(at, ""), verdicts.get(at, "other"), rank)
            for at, rank, score in candidates
        ]

    matches = len(of.members) - len(trial.examples)
    return Typical(
        auc=float(trial.figures[0, 0, 0]),
        matches=matches,
        examples=[sources[place] for place in trial.examples],
        best=found(trial.best),
        errors=found(trial.errors),
        worst=found(trial.worst),
        candidates=matches + len(of.rivals),
        flawed=len(flawed),
    )
