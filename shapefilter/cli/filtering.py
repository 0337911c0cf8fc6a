"""Applying filters: shapefilter filter, and shapefilter filters apply"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from shapefilter.cli import options
from shapefilter.cli.globs import ListOptions
from shapefilter.cli.learning import manage
from shapefilter.cli.options import Format
from shapefilter.cli.output import (
    check_copying,
    copy_ranking,
    note,
    note_up,
    print_ranking,
    print_rows,
    records,
)
from shapefilter.text import printable

if TYPE_CHECKING:
    from shapefilter.filters.scorers import Scorer
    from shapefilter.ranking.result import Ranking

commands = Typer()
commands.add_typer(manage, name="filters")


@commands.command("filter", cls=ListOptions)
def filter_(
    name: Annotated[str, Argument(help="A saved filter's name, or an exported filter's file.")],
    candidates: options.Candidates,
    then: Annotated[
        list[str] | None, Option(metavar="NAME", help="A filter that must accept too. Repeat it.")
    ] = None,
    unlike: Annotated[
        list[str] | None, Option(metavar="MESH...", help="Counter-examples for this run only.")
    ] = None,
    copy_to: options.CopyTo = None,
    link: options.Link = False,
    top: options.Top = None,
    threshold: options.Threshold = None,
    distinct: options.Distinct = False,
    intact: options.Intact = False,
    model: options.Model = None,
    up: options.LearnedUp = None,
    style: options.FormatOption = Format.table,
    report: options.Report = None,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Score meshes with a saved filter, best first, and say which it accepts."""
    from shapefilter.filters import library

    check_copying(copy_to, link)
    if report:
        from shapefilter.report import page

        page.check_report_path(report)
    scorer: Scorer = (
        library.extend_filter(name, (), cache_dir, unlike=unlike, model=model, up=up, save=False)
        if unlike
        else library.load_filter(name, cache_dir, model=model)
    )
    for other in then or ():
        scorer = scorer.then(library.load_filter(other, cache_dir, model=model))
    ranking = scorer.apply(
        candidates,
        cache_dir,
        top=top,
        threshold=threshold,
        distinct=distinct,
        intact=intact,
        up=up,
        strict=strict,
        workers=workers,
        progress=True,
        scheduler=scheduler,
    )
    note_up(up, ranking.up)
    copy_ranking(ranking, copy_to, link)
    if report:
        page.write_report(
            report,
            _with_files(ranking, scorer, unlike) if unlike else ranking,
            title=scorer.name,
            command=_extending([name, *(then or ())], ranking.up, unlike or [], threshold)
            + ["--model", str(model)] * bool(model),
            cut=[] if then else ["--threshold"],
            cache_dir=cache_dir,
            workers=workers,
            progress=True,
        )
        note(f"Wrote {report}")
    print_ranking(ranking, style)


def _extending(names: list[str], up: str, unlike: list[str], threshold: float | None) -> list[str]:
    """The command that keeps this run's changes in the last filter. A chain stores no threshold."""
    last = f" {names[-1]}" if names[-1].startswith("-") else names[-1]  # Names ignore outer spaces.
    words = ["shapefilter", "filters", "extend", last, "--up", up]
    words += [word for path in unlike for word in ("--unlike", path)]
    return words + ["--threshold", str(threshold)] * (threshold is not None and len(names) == 1)


def _with_files(ranking: "Ranking", scorer: "Scorer", unlike: list[str]) -> "Ranking":
    """This run's counter-examples as files, whose ticks can be changed, and then the filter's."""
    from shapefilter.mesh import find_meshes

    files, kept = find_meshes(unlike), getattr(scorer, "counter_examples", ())  # A chain has none.
    names = {Path(file.path).name for file in files}
    added = {at for at, shape in enumerate(kept) if shape.name in names}
    stored = [source for at, source in enumerate(ranking.counter_examples) if at not in added]
    return replace(ranking, counter_examples=[*files, *stored])


@manage.command()
def apply(
    candidates: options.Candidates,
    names: options.Filters = None,
    copy_to: options.CopyTo = None,
    link: options.Link = False,
    top: options.Top = None,
    threshold: options.Threshold = None,
    distinct: options.Distinct = False,
    intact: options.Intact = False,
    model: options.Model = None,
    up: options.LearnedUp = None,
    style: options.FormatOption = Format.table,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Score meshes with many filters, reading each mesh once."""
    from shapefilter.filters import library

    check_copying(copy_to, link)
    rankings = library.load_filters(names or None, cache_dir, strict=strict, model=model).apply(
        candidates,
        cache_dir,
        top=top,
        threshold=threshold,
        distinct=distinct,
        intact=intact,
        up=up,
        strict=strict,
        workers=workers,
        progress=True,
        scheduler=scheduler,
    )
    first = next(iter(rankings.values()))
    note_up(up, first.up)
    for name, ranking in rankings.items():
        copy_ranking(ranking, copy_to, link, library.file_stem(name))
    if style is Format.table:
        for name, ranking in rankings.items():
            print(printable(name))
            print_ranking(ranking, style)
    else:
        rows = ((name, *row) for name, ranking in rankings.items() for row in records(ranking))
        print_rows(("filter", *first.COLUMNS), rows, style)
