"""shapefilter inspect"""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from shapefilter.cli import options
from shapefilter.cli.output import note
from shapefilter.text import printable

if TYPE_CHECKING:
    from networkx import Graph

commands = Typer()


@commands.command()
def inspect(
    file: Annotated[Path, Argument(metavar="MESH", help="A mesh file.")],
    picture: Annotated[
        Path | None,
        Option(metavar="FILE.png", help="Where to draw the graphs. [default: NAME-reeb.png]"),
    ] = None,
    graphml: Annotated[
        Path | None, Option(metavar="FILE.graphml", help="Also export the six graphs.")
    ] = None,
    up: options.Up = "auto",
) -> None:
    """Show one mesh's six functions and their Reeb graphs."""
    from shapefilter.collection.sources import standing
    from shapefilter.mesh import Cloud, MeshFile, load_shape
    from shapefilter.mesh.subject import subject_of
    from shapefilter.mesh.up import up_name
    from shapefilter.progress import progress_bar
    from shapefilter.reeb.export import to_networkx
    from shapefilter.reeb.graphs import analyse
    from shapefilter.report import inspection

    picture = picture or Path(f"{file.stem[:60]}-reeb.png")
    inspection.check_picture_path(picture)
    if graphml:
        inspection.check_graphml_path(graphml)
    with progress_bar("Inspecting", 2, True) as advance:
        whole, up = load_shape(file), up_name(up)
        mesh = subject_of(whole, up).mesh
        up = standing(MeshFile(str(file), str(file.parent)), mesh, up)
        shape = analyse(mesh, up)
        advance(1)
        inspection.write_picture(picture, mesh, shape, file.name, up)

    graphs = to_networkx(shape)
    size = " x ".join(f"{side:.4g}" for side in mesh.vertices.max(0) - mesh.vertices.min(0))
    print(printable(file))
    parts = f"{len(mesh.vertices):,} vertices, {len(mesh.faces):,} triangles"
    parts = f"{len(mesh.points):,} points" if isinstance(mesh, Cloud) else parts
    print(f"{parts}, size {size}{', without its floor or specks' * (mesh is not whole)}\n")
    print("function       nodes  edges  loops  extrema  saddles")
    print("\n".join(f"{name:13}{_counts(graph)}" for name, graph in graphs.items()), flush=True)
    note(f"Wrote {picture}")
    if graphml:
        inspection.write_graphml(graphml, graphs)
        note(f"Wrote {graphml}")


def _counts(graph: "Graph") -> str:
    kinds = Counter(node["kind"] for node in graph.nodes.values())
    nodes, edges = len(graph), len(graph.edges)
    extrema = nodes - kinds["saddle"] - kinds["regular"]
    return f"{nodes:7}{edges:7}{edges - nodes + 1:7}{extrema:9}{kinds['saddle']:9}"
