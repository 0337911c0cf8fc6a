"""shapefilter rank"""

from typing import Annotated

from typer import BadParameter, Option, Typer

from shapefilter.cli import options
from shapefilter.cli.globs import ExampleOptions
from shapefilter.cli.output import check_copying, copy_ranking, note, print_ranking
from shapefilter.text import counted

commands = Typer()


@commands.command(cls=ExampleOptions)
def rank(
    candidates: options.Candidates,
    like: Annotated[
        list[str] | None,
        Option(metavar="MESH...", help="Examples: files, folders, globs or lists."),
    ] = None,
    unlike: options.Unlike = None,
    text: options.Text = None,
    image: options.Image = None,
    vision: options.Vision = False,
    model: options.Model = None,
    vectors: options.Vectors = None,
    with_geometry: options.WithGeometry = False,
    top: options.Top = None,
    threshold: options.Threshold = None,
    distinct: options.Distinct = False,
    intact: options.Intact = False,
    copy_to: options.CopyTo = None,
    link: options.Link = False,
    up: options.Up = "auto",
    method: options.MethodOption = options.Method.default,
    style: options.FormatOption = options.Format.table,
    report: options.Report = None,
    trust_index: Annotated[
        bool,
        Option(
            "--trust-index",
            help="Do not search an indexed folder for new files. Those listed are still checked.",
        ),
    ] = False,
    strict: options.Strict = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Rank meshes by how well they fit examples, words or a picture, best first."""
    if not (like or image or text is not None):
        raise BadParameter("Say what you want, with --like, --text or --image.")
    from shapefilter.ranking import collection

    check_copying(copy_to, link)
    if report:
        from shapefilter.report import page

        page.check_report_path(report)  # before the long work
    ranking = collection.rank(
        like or (),
        candidates,
        cache_dir,
        unlike=unlike or (),
        text=text,
        image=image,
        vision=vision,
        model=model,
        vectors=vectors,
        with_geometry=with_geometry,
        top=top,
        threshold=threshold,
        up=up,
        method=method.value,
        distinct=distinct,
        intact=intact,
        trust_index=trust_index,
        strict=strict,
        workers=workers,
        scheduler=scheduler,
        progress=True,
    )
    parts = [repr(text)] * bool(text) + [counted(len(image or ()), "picture")] * bool(image)
    parts += [counted(len(ranking.examples), "example")] * bool(like)
    parts += [counted(len(ranking.counter_examples), "counter-example")] * bool(unlike)
    note(f"Ranked {counted(len(ranking.sources), 'shape')} against {' and '.join(parts)}.")
    copy_ranking(ranking, copy_to, link)
    if report:
        words = ["shapefilter", "rank", *candidates, "--up", up, "--method", method.value]
        words += [word for path in like or () for word in ("--like", path)]
        words += [word for path in unlike or () for word in ("--unlike", path)]
        words += [word for path in image or () for word in ("--image", str(path))]
        words += ["--distinct"] * distinct + ["--vision"] * vision
        words += ["--with-geometry"] * with_geometry + ["--intact"] * intact
        words += ["--trust-index"] * trust_index
        values: dict = {"--top": top, "--threshold": threshold, "--cache-dir": cache_dir}
        values |= {"--text": text, "--model": model, "--vectors": vectors, "--report": report}
        for option, value in values.items():
            words += [] if value is None else [option, str(value)]
        page.write_report(
            report,
            ranking,
            title=text or ("Shapes like your picture" if image and not like else page.TITLE),
            command=words,
            cut=["--threshold"],
            cache_dir=cache_dir,
            workers=workers,
            progress=True,
        )
        note(f"Wrote {report}")
    print_ranking(ranking, style)
