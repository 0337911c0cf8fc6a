"""Rank and filter 3D meshes by a few examples.

Names load on first use, so that importing the package is quick and torch stays optional.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shapefilter.errors import ShapefilterError as ShapefilterError
    from shapefilter.evaluation.retrieval import evaluate as evaluate
    from shapefilter.mesh import Mesh as Mesh
    from shapefilter.mesh import MeshError as MeshError
    from shapefilter.mesh import load_mesh as load_mesh
    from shapefilter.oneclass.estimators import SlimMKOCSVM as SlimMKOCSVM
    from shapefilter.oneclass.estimators import SlimMKSVDD as SlimMKSVDD
    from shapefilter.reeb.export import reeb_graphs as reeb_graphs
    from shapefilter.retrieval.duplicates import find_duplicates as find_duplicates
    from shapefilter.retrieval.filters.copying import copy_accepted as copy_accepted
    from shapefilter.retrieval.filters.library import export_filter as export_filter
    from shapefilter.retrieval.filters.library import extend_filter as extend_filter
    from shapefilter.retrieval.filters.library import import_filter as import_filter
    from shapefilter.retrieval.filters.library import learn as learn
    from shapefilter.retrieval.filters.library import list_filters as list_filters
    from shapefilter.retrieval.filters.library import load_filter as load_filter
    from shapefilter.retrieval.filters.library import load_filters as load_filters
    from shapefilter.retrieval.filters.library import remove_filter as remove_filter
    from shapefilter.retrieval.filters.model import Filter as Filter
    from shapefilter.retrieval.filters.scorers import FilterSet as FilterSet
    from shapefilter.retrieval.index.updating import build_index as build_index
    from shapefilter.retrieval.query import rank as rank
    from shapefilter.retrieval.ranking import Ranking as Ranking
    from shapefilter.tvsvm import TVSVM as TVSVM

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
# TVSVM is asked for by name, so that `import *` and `help` work without torch.
__all__ = sorted(_HOMES.keys() - {"TVSVM"})


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'shapefilter' has no attribute {name!r}")
    return getattr(import_module(f"shapefilter.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "TVSVM"] if find_spec("torch") else __all__
