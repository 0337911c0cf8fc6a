"""Rank and filter 3D meshes by a few examples.

Names load on first use, so that importing the package is quick and torch stays optional.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shapefilter.collection.duplicates import find_duplicates as find_duplicates
    from shapefilter.collection.index import build_index as build_index
    from shapefilter.defects.checking import check as check
    from shapefilter.errors import ShapefilterError as ShapefilterError
    from shapefilter.evaluation.retrieval import evaluate as evaluate
    from shapefilter.filters.copying import copy_accepted as copy_accepted
    from shapefilter.filters.library import export_filter as export_filter
    from shapefilter.filters.library import extend_filter as extend_filter
    from shapefilter.filters.library import import_filter as import_filter
    from shapefilter.filters.library import learn as learn
    from shapefilter.filters.library import list_filters as list_filters
    from shapefilter.filters.library import load_filter as load_filter
    from shapefilter.filters.library import load_filters as load_filters
    from shapefilter.filters.library import remove_filter as remove_filter
    from shapefilter.filters.library import sort as sort
    from shapefilter.filters.model import Filter as Filter
    from shapefilter.filters.scorers import FilterSet as FilterSet
    from shapefilter.mesh import Mesh as Mesh
    from shapefilter.mesh import MeshError as MeshError
    from shapefilter.mesh import load_mesh as load_mesh
    from shapefilter.mesh import load_shape as load_shape
    from shapefilter.oneclass.estimators import SlimMKOCSVM as SlimMKOCSVM
    from shapefilter.oneclass.estimators import SlimMKSVDD as SlimMKSVDD
    from shapefilter.ranking.collection import Collection as Collection
    from shapefilter.ranking.collection import rank as rank
    from shapefilter.ranking.result import Ranking as Ranking
    from shapefilter.reeb.export import reeb_graphs as reeb_graphs
    from shapefilter.tvsvm import TVSVM as TVSVM

_HOMES = {
    "Mesh": "mesh",
    "MeshError": "mesh",
    "ShapefilterError": "errors",
    "SlimMKOCSVM": "oneclass.estimators",
    "SlimMKSVDD": "oneclass.estimators",
    "TVSVM": "tvsvm",
    "evaluate": "evaluation.retrieval",
    "build_index": "collection.index",
    "find_duplicates": "collection.duplicates",
    "check": "defects.checking",
    "load_mesh": "mesh",
    "load_shape": "mesh",
    "Ranking": "ranking.result",
    "Collection": "ranking.collection",
    "rank": "ranking.collection",
    "Filter": "filters.model",
    "FilterSet": "filters.scorers",
    "copy_accepted": "filters.copying",
    "learn": "filters.library",
    "load_filter": "filters.library",
    "load_filters": "filters.library",
    "list_filters": "filters.library",
    "extend_filter": "filters.library",
    "remove_filter": "filters.library",
    "export_filter": "filters.library",
    "import_filter": "filters.library",
    "sort": "filters.library",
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
