"""shapefilter demo"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Typer

from shapefilter.cli import options
from shapefilter.cli.output import note
from shapefilter.errors import ShapefilterError
from shapefilter.progress import progress_bar
from shapefilter.text import printable

if TYPE_CHECKING:
    from shapefilter.ranking.result import Ranking

QUERIES = {"standing humanoid": "humanoid.standing", "low chair": "chair.low"}
OTHER_KINDS = (
    *("humanoid.sitting", "humanoid.arms_up", "humanoid.walking", "humanoid.kneeling"),
    *("chair.tall", "chair.with_arms", "chair.stool", "chair.office"),
)
PER_KIND = 8
EXAMPLE_SEEDS = (101, 102, 103)
_ROWS_PRINTED = PER_KIND + 2

commands = Typer()


@commands.command()
def demo(
    folder: Annotated[Path, Argument(help="Where to put the shapes and the reports.")] = Path(
        "shapefilter-demo"
    ),
    workers: options.Workers = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Generate humanoids and chairs, rank them by examples, and write reports."""
    from shapefilter.report.document import check_report_path
    from shapefilter.report.shells import as_argument, native_line

    shapes = folder / "shapes"
    examples = {query: folder / "examples" / query.replace(" ", "-") for query in QUERIES}
    reports = {query: folder / f"{path.name}.html" for query, path in examples.items()}
    for report in reports.values():
        check_report_path(report)
    note("Generating and ranking shapes.")
    _generate(shapes, examples)

    from shapefilter.ranking.collection import rank
    from shapefilter.report.page import write_report

    for query, kind in QUERIES.items():
        ranking = rank(examples[query], shapes, cache_dir, workers=workers, progress=True)
        _print_result(query, kind, ranking)
        words = ["shapefilter", "rank", as_argument(str(shapes))]
        words += ["--like", as_argument(str(examples[query]))]
        write_report(
            reports[query],
            ranking,
            title=query.capitalize(),
            command=[*words, "--report", as_argument(str(folder / "report.html"))],
            cut=["--threshold"],
            cache_dir=cache_dir,
            workers=workers,
            progress=True,
        )
    print("Open these in a browser:", *map(printable, reports.values()), sep="\n  ")
    print("Explore the shapes in your browser, and judge what it finds:", end="\n  ")
    print(native_line(["shapefilter", "browse", as_argument(str(shapes))]))
    words = ["shapefilter", "rank", as_argument(str(shapes)), "--top", str(_ROWS_PRINTED)]
    for seed in range(2):
        words += ["--like", as_argument(str(_shape_path(shapes, OTHER_KINDS[0], seed)))]
    words += ["--report", as_argument(str(folder / "report.html"))]
    print("Or look for sitting humanoids, or rank your own meshes:", end="\n  ")
    print(native_line(words))


def _shape_path(shapes: Path, kind: str, seed: int) -> Path:
    return shapes / kind / f"{kind}_{seed:03}.obj"


def _generate(shapes: Path, examples: dict[str, Path]) -> None:
    """Write the meshes that are missing. Files that exist are left as they are."""
    kinds = [*QUERIES.values(), *OTHER_KINDS]
    if shapes.is_dir() and any(shapes.iterdir()) and not any((shapes / k).exists() for k in kinds):
        raise ShapefilterError(f"{shapes} holds other files. Give the demo a folder of its own.")
    wanted = {_shape_path(shapes, k, seed): (k, seed) for k in kinds for seed in range(PER_KIND)}
    for query, kind in QUERIES.items():
        for number, seed in enumerate(EXAMPLE_SEEDS, 1):
            wanted[examples[query] / f"example_{number}.obj"] = kind, seed
    missing = [path for path in wanted if not path.exists()]
    with progress_bar("Generating shapes", len(missing), True) as advance:
        from shapefilter.mesh import save_mesh
        from shapefilter.synthetic.shapes import generate

        for path in missing:
            mesh = generate(*wanted[path])
            save_mesh(path, mesh.vertices, mesh.faces)
            advance(1)


def _print_result(query: str, kind: str, ranking: "Ranking") -> None:
    right = [Path(row.name).parent.name == kind for row in ranking]
    print(f'"{query}": {len(ranking)} shapes ranked against {len(ranking.examples)} examples')
    print("  rank   score  accepted  right  path")
    for place, row in enumerate(ranking[:_ROWS_PRINTED]):
        accepted, is_right = ("yes" if flag else "no" for flag in (row.accepted, right[place]))
        print(
            f"{place + 1:>6}  {row.score:6.3f}  {accepted:8}  {is_right:5}  {printable(row.name)}"
        )
    matches, taken = sum(right), len(ranking.accepted)
    print(
        f"{sum(right[:matches])} of the top {matches} are right. Of the {taken} accepted, "
        f"{sum(right[:taken])} are right.\n",
        flush=True,
    )
