"""shapefilter browse"""

from typing import Annotated

from typer import Option, Typer

from shapefilter.cli import options
from shapefilter.cli.globs import ExampleOptions
from shapefilter.cli.output import note
from shapefilter.errors import ShapefilterError
from shapefilter.text import counted

commands = Typer()


@commands.command(cls=ExampleOptions)
def browse(
    candidates: options.Candidates,
    like: Annotated[
        list[str] | None, Option(metavar="MESH...", help="Start a query from these examples.")
    ] = None,
    unlike: options.Unlike = None,
    text: options.Text = None,
    image: options.Image = None,
    vision: options.Vision = False,
    model: options.Model = None,
    vectors: options.Vectors = None,
    with_geometry: options.WithGeometry = False,
    query: Annotated[
        str | None, Option(metavar="NAME", help="Open the query of this name, or make it.")
    ] = None,
    port: Annotated[
        int,
        Option(min=0, max=65535, metavar="N", help="[default: any free port]", show_default=False),
    ] = 0,
    no_open: Annotated[bool, Option("--no-open", help="Only print the address.")] = False,
    up: options.Up = "auto",
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Explore meshes in your browser, and judge them until all matches are found."""
    import threading
    import webbrowser
    from concurrent.futures import ThreadPoolExecutor
    from contextlib import suppress

    from shapefilter.collection.describing import Describer
    from shapefilter.collection.work import Work
    from shapefilter.mesh.up import up_name
    from shapefilter.ranking.cues import Cues
    from shapefilter.ranking.query import Query
    from shapefilter.ranking.stages import NOT_WITH_VECTORS, Stages
    from shapefilter.report.app.browser import Browser
    from shapefilter.report.app.pile import Pile
    from shapefilter.report.app.queries import Queries, query_dir
    from shapefilter.report.app.server import Server

    describer = Describer.of(Work(cache_dir, workers, False, scheduler), up=up_name(up))
    cues = Cues.read(text, image, vision)
    if cues.vision and vectors:
        raise ShapefilterError(NOT_WITH_VECTORS)
    pile = Pile(candidates, Stages.of(describer, model, vectors, with_geometry, cues.vision))
    examples = None
    if like or unlike or cues.stand_alone:
        examples = Query.read(describer, like, unlike, cues)
    browser = Browser(pile, Queries(query_dir()), vision)
    server = Server(browser, port)
    place = f"#query={browser.open(query, examples)}" if examples or query is not None else ""
    note(f"Browsing {counted(len(pile.sources), 'file')}. Ctrl-C stops it.")
    note(f"Judgements are saved as you go, in {query_dir()}")
    print(server.url + place, flush=True)
    if not no_open:
        address = server.single_use_url() + place
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    with ThreadPoolExecutor(1) as background:
        loading = background.submit(pile.load, examples.shapes.sources if examples else ())
        loading.add_done_callback(lambda done: server.stop() if done.exception() else None)
        with suppress(KeyboardInterrupt):
            server.run()
        pile.stop()
    loading.result()
