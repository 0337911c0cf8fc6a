"""An evaluation's figures as tables, for the terminal, CSV files and the report alike."""

from collections.abc import Mapping

from shapefilter.evaluation.measures import CONFIDENCE, MEASURES, Estimate
from shapefilter.evaluation.results import Confusion, Evaluation, Summary
from shapefilter.text import Table, counted

NO_CLASS = "unlabelled"
_MOST_CONFUSIONS = 2
_DIGITS = dict.fromkeys(MEASURES, 3) | {"auc": 4, "first_match": 1}
_PUBLISHED = ("nearest_neighbour", "first_tier", "second_tier", "e_measure", "dcg")
_PUBLISHED_FIRST = {name: MEASURES[name] for name in _PUBLISHED} | {"average_precision": "mAP"}


def legend(evaluation: Evaluation) -> str:
    """What the tables' short titles mean."""
    queries, precision = "draws", "AP: average precision."
    if evaluation.standard:
        queries = "queries"
        precision = (
            "Micro: the mean over the queries, as in published tables. Macro: the mean over the "
            "classes. mAP: mean average precision."
        )
    return (
        f"In brackets: {CONFIDENCE:.0%} confidence intervals, over the classes for an overall mean "
        f"and over the {queries} for one class. {precision} First match: its rank. NN: nearest "
        "neighbour. FT, ST: first and second tier. E: E-measure. F1: of the accepted shapes. "
        f"Confused with: the share of the first tier, over all the {queries}, that another class "
        "took."
    )


def readable_tables(
    evaluation: Evaluation, captions: Mapping[str, str] | None = None
) -> list[Table]:
    """Tables of text for people to read, ending with the overall figures.

    `captions` stand for the names of the classes that another is confused with.
    """
    headline = evaluation.headline
    caption, labels = f"{headline.method} method, {counted(headline.examples, 'example')}", MEASURES
    if evaluation.standard:
        caption = f"{headline.method} method, standard protocol"
        labels = _PUBLISHED_FIRST | MEASURES | _PUBLISHED_FIRST  # its order, and its titles
    rows = [
        [
            name,
            str(evaluation.sizes[name]),
            *_cells({measure: found[measure] for measure in labels}),
            _confused(evaluation.confusions[name], captions or {}),
        ]
        for name, found in headline.classes.items()
    ]
    columns = ["Class", "Shapes", *labels.values(), "Confused with"]
    tables = [Table(f"By class: {caption}", columns, rows)]
    if evaluation.choices:
        tables.append(_choices(evaluation))
    if len(evaluation.curves) > 1:
        for level in dict.fromkeys(summary.level for summary in evaluation.summaries):
            rows = [
                [summary.method, str(summary.examples), *_cells(summary.overall)]
                for summary in evaluation.summaries
                if summary.level == level
            ]
            title = f"By number of examples, matching the {level}"
            tables.append(Table(title, ["Method", "Examples", *MEASURES.values()], rows))
    overall = {
        f"Same {summary.level}" + (average and f", {average}"): found
        for summary in evaluation.summaries
        if (summary.method, summary.examples) == (headline.method, headline.examples)
        for average, found in summary.averages.items()
    }
    rows = [
        [label, *(with_interval(name, found[name]) for found in overall.values())]
        for name, label in labels.items()
    ]
    title = f"Overall: {caption}, {counted(len(headline.classes), 'class')}"
    return [*tables, Table(title, ["Measure", *overall], rows)]


def all_figures(evaluation: Evaluation) -> Table:
    """Numbers in full, with a row for each class. An overall row has an empty class."""
    columns = [name + end for name in MEASURES for end in ("", "_low", "_high")]
    columns += ["average"] * evaluation.standard
    rows = [row for summary in evaluation.summaries for row in _rows(summary)]
    return Table("", ["method", "examples", "level", "class", *columns], rows)


def all_confusions(evaluation: Evaluation) -> Table:
    """A row for each pair of confused classes. Unlabelled shapes have an empty class."""
    rows = [[name, *one] for name, found in evaluation.confusions.items() for one in found]
    return Table("", ["class", "confused_with", "places", "share"], rows)


def percent(share: float) -> str:
    """A share that is not zero, in whole per cent."""
    return f"{share:.0%}" if share >= 0.01 else "<1%"


def with_interval(name: str, estimate: Estimate) -> str:
    """A measure's mean and, in brackets, its interval."""
    mean, low, high = (value is not None and f"{value:.{_DIGITS[name]}f}" for value in estimate)
    return f"{mean} [{low}, {high}]" if low else str(mean)


def _cells(found: dict[str, Estimate]) -> list[str]:
    return [
        with_interval(name, estimate if name == "auc" else Estimate(estimate.mean, None, None))
        for name, estimate in found.items()
    ]


def _confused(found: list[Confusion], captions: Mapping[str, str]) -> str:
    return ", ".join(
        f"{captions.get(name, name or NO_CLASS)} {percent(share)}"
        for name, _, share in found[:_MOST_CONFUSIONS]
    )


def _rows(summary: Summary) -> list[list]:
    parts = [("", average, found) for average, found in summary.averages.items()]
    parts += [(name, "", found) for name, found in summary.classes.items()]
    return [
        [summary.method, summary.examples, summary.level, name, *sum(found.values(), ())]
        + [average] * bool(summary.macro)
        for name, average, found in parts
    ]


def _choices(evaluation: Evaluation) -> Table:
    columns = ["Fixed in advance", "Chosen on the other classes", "Best test score (optimistic)"]
    rows = [
        [method, str(examples), *("" if auc is None else f"{auc:.4f}" for auc in aucs)]
        for method, examples, *aucs in evaluation.choices
    ]
    return Table("AUC by how C and lambda are chosen", ["Method", "Examples", *columns], rows)
