"""Write a template as one self-contained HTML file, never over anything but an earlier report."""

import base64
import hashlib
import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapefilter.errors import ShapefilterError
from shapefilter.storage.atomic import write_text
from shapefilter.text import printable

if TYPE_CHECKING:
    from jinja2 import Environment

_TEMPLATES = Path(__file__).with_name("templates")
_SIGNATURE = b'<meta name="generator" content="shapefilter">'
_SIGNATURE_WITHIN = 4096


def check_report_path(path: str | os.PathLike) -> None:
    """Refuse a path that a report cannot or must not take. Call it before long work."""
    check_output_path(path, "report", (".html", ".htm"), _SIGNATURE)


def check_output_path(
    path: str | os.PathLike, kind: str, suffixes: tuple[str, ...], signature: bytes
) -> None:
    """Refuse a path unless it is free, empty, or a file with `signature` near its start."""
    path = Path(path)
    if path.suffix.lower() not in suffixes:
        raise ShapefilterError(f"{path}: the name of a {kind} must end in {suffixes[0]}.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ShapefilterError(f"{path}: {folder} is not a folder that you can write to.")
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(_SIGNATURE_WITHIN)
        if not start or signature in start:
            return
    raise ShapefilterError(
        f"{path} exists and is not a {kind} that shapefilter wrote. Choose another name."
    )


def write_page(
    path: str | os.PathLike, template: str, *, scripts: tuple[str, ...] = (), **context: Any
) -> None:
    """Write `page_text` as a file."""
    check_report_path(path)
    write_text(path, page_text(template, scripts, **context))


def page_text(template: str, scripts: tuple[str, ...], **context: Any) -> str:
    """Fill a template that extends base.html, which needs a `title`.

    `scripts` names files beside the templates. They are joined into one module, the only code
    that the page's content security policy lets run.
    """
    script = "\n".join((_TEMPLATES / name).read_text("utf-8") for name in scripts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return fill(template, script=script, script_digest=digest, **context)


def fill(template: str, **context: Any) -> str:
    """A template's text. Every value is escaped, and control characters in it are spelled out."""
    return _environment().get_template(template).render(context)


def data_url(content: bytes, media_type: str = "image/webp") -> str:
    """A file's content as an address. Templates have it as the filter `data_url`."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if hasattr(value, "__html__") else printable(value),
    )
    environment.filters["data_url"] = data_url
    return environment
