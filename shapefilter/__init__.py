"""Rank and filter 3D meshes by a few examples.

Names load on first use, so that importing the package is quick and torch stays optional.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Mesh": "mesh",
    "MeshError": "mesh",
    "ShapefilterError": "errors",
    "SlimMKOCSVM": "oneclass.estimators",
    "SlimMKSVDD": "oneclass.estimators",
    "TVSVM": "tvsvm",
    "evaluate": "evaluation.retrieval",
    "build_index": "retrieval.index.updating",
    "find_duplicates": "retrieval.duplicates",
    "load_mesh": "mesh",
    "Ranking": "retrieval.ranking",
    "rank": "retrieval.query",
    "Filter": "retrieval.filters.model",
    "FilterSet": "retrieval.filters.scorers",
    "copy_accepted": "retrieval.filters.copying",
    "learn": "retrieval.filters.library",
    "load_filter": "retrieval.filters.library",
    "load_filters": "retrieval.filters.library",
    "list_filters": "retrieval.filters.library",
    "extend_filter": "retrieval.filters.library",
    "remove_filter": "retrieval.filters.library",
    "export_filter": "retrieval.filters.library",
    "import_filter": "retrieval.filters.library",
    "reeb_graphs": "reeb.export",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'shapefilter' has no attribute {name!r}")
    return getattr(import_module(f"shapefilter.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
