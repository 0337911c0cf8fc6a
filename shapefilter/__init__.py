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
    "load_mesh": "mesh",
    "Ranking": "retrieval.ranking",
    "rank": "retrieval.query",
    "reeb_graphs": "reeb.export",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'shapefilter' has no attribute {name!r}")
    return getattr(import_module(f"shapefilter.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
