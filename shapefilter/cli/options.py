"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


class Method(StrEnum):
    default = "default"
    paper = "paper"


Candidates = Annotated[list[str], Argument(help="Mesh files, folders, globs or lists.")]
Unlike = Annotated[
    list[str] | None, Option(metavar="MESH...", help="Counter-examples: shapes to reject.")
]
Top = Annotated[int | None, Option(min=1, metavar="N", help="List only the best N.")]
Threshold = Annotated[
    float | None, Option(metavar="CHANCE", help="Accept from this chance up, between 0 and 1.")
]
Distinct = Annotated[
    bool, Option("--distinct", help="List only the best of each group of near-duplicates.")
]
Intact = Annotated[
    bool, Option("--intact", help="Reject shapes with defects, and list them last. See 'check'.")
]
Filters = Annotated[
    list[str] | None,
    Option("--filter", metavar="NAME", help="Repeat it for each. [default: all saved filters]"),
]
CopyTo = Annotated[
    Path | None, Option(metavar="DIR", help="Copy the accepted meshes here. Overwrites nothing.")
]
Link = Annotated[bool, Option("--link", help="With --copy-to, make links instead of copies.")]
Up = Annotated[
    str,
    Option(
        metavar="AXIS",
        help="x, y, z, -x, -y or -z, to tell standing from lying. With auto, any way up matches.",
    ),
]
LearnedUp = Annotated[
    str | None, Option(metavar="AXIS", help="These meshes' up axis. [default: as when learned]")
]
MethodOption = Annotated[Method, Option(help="'paper' is the published method, as written.")]
FormatOption = Annotated[
    Format, Option("--format", case_sensitive=False, help="How to print the results.")
]
Report = Annotated[
    Path | None, Option(metavar="FILE.html", help="Also write a page with pictures of the result.")
]
Strict = Annotated[bool, Option("--strict", help="Fail if any candidate cannot be read.")]
Workers = Annotated[
    int | None, Option(min=1, metavar="N", help="Processes to use. [default: all cores]")
]
CacheDir = Annotated[
    Path | None, Option(metavar="DIR", help="The cache's folder. [default: the user's cache]")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Read the meshes on this Dask cluster.")
]
Text = Annotated[
    str | None,
    Option(metavar="WORDS", help='What you want, such as "a low chair". Implies --vision.'),
]
Image = Annotated[
    list[Path] | None,
    Option(metavar="PICTURE", help="A picture of what you want. Implies --vision."),
]
Vision = Annotated[
    bool, Option("--vision", help="Let a vision model look too. Needs the 'vision' extra.")
]
Model = Annotated[
    str | None,
    Option(metavar="NAME", help="The vision model's folder or hub id. [default: SigLIP]"),
]
Vectors = Annotated[
    Path | None, Option(metavar="FILE.npz", help="Rank by your own `vectors` for these `paths`.")
]
WithGeometry = Annotated[
    bool, Option("--with-geometry", help="With --vectors, keep the shape kernels beside them.")
]
