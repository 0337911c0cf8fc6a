"""A parsed VRML node, and checked access to its fields."""

from typing import Any, NamedTuple

import numpy as np

from shapefilter.mesh import limits
from shapefilter.mesh.model import RefusalError, quoted


class Parameter(NamedTuple):
    """Stands in a prototype's body for the field that `IS` names."""

    name: str


class Node:
    """A node's `kind` and `fields`. VRML 1.0 children are in the field "children".

    A field holds an array of numbers, a word or string, a node, None, a `Parameter` or a list.
    """

    __slots__ = ("depth", "fields", "has_parameters", "kind")

    def __init__(self, kind: str, fields: dict[str, Any]) -> None:
        self.kind, self.fields = kind, fields
        self.depth: int = 1
        self.has_parameters: bool = False
        for value in fields.values():
            for item in value if isinstance(value, list) else (value,):
                if isinstance(item, Node):
                    self.depth = max(self.depth, item.depth + 1)
                    self.has_parameters |= item.has_parameters
                elif isinstance(item, Parameter):
                    self.has_parameters = True
        limits.NESTING.check(self.depth)

    def fault(self, field: str, problem: str) -> RefusalError:
        """The refusal of a field's value."""
        return RefusalError(f"the field {field} of a {self.kind} node {problem}")

    def _items(self, field: str) -> list:
        value = self.fields.get(field)
        items = value if isinstance(value, list) else [value]
        return [item for item in items if item is not None]

    def rows(self, field: str, width: int, default: Any = ()) -> np.ndarray:
        """A field of numbers, as (n, width)."""
        if field not in self.fields:
            return np.array(default, np.float64).reshape(-1, width)
        items = self._items(field)
        for item in items:
            if not isinstance(item, np.ndarray):
                found = quoted(item) if isinstance(item, str) else "a node"
                raise self.fault(field, f"has {found} where a number should be")
        values = items[0] if items else np.empty(0)
        if len(values) % width:
            raise self.fault(field, f"has {len(values):,} numbers, not a multiple of {width}")
        return values.reshape(-1, width)

    def vector(self, field: str, *default: float) -> np.ndarray:
        """A field of as many numbers as `default` has."""
        values = self.rows(field, 1, default)[:, 0]
        if len(values) != len(default) or not np.isfinite(values).all():
            raise self.fault(field, f"should be {len(default)} finite numbers, with decimal points")
        return values

    def number(self, field: str, default: float) -> float:
        """A field of one number."""
        return float(self.vector(field, default)[0])

    def texts(self, field: str) -> list[str]:
        """A field of words or strings."""
        items = self._items(field)
        if not all(isinstance(item, str) for item in items):
            raise self.fault(field, "should be text")
        return items

    def flag(self, field: str) -> bool:
        """A field that is TRUE unless it says otherwise."""
        value = self.fields.get(field, "TRUE")
        return value.upper() != "FALSE" if isinstance(value, str) else self.number(field, 1) != 0

    def nodes(self, field: str) -> list["Node"]:
        """A field of any number of nodes."""
        items = self._items(field)
        if not all(isinstance(item, Node) for item in items):
            raise self.fault(field, "should hold nodes")
        return items


def unread(node: Node) -> RefusalError:
    """The refusal of a node that may carry geometry."""
    if node.kind == "USE":
        return RefusalError(
            f"it has USE {quoted(node.fields['name'])} before that node is complete or defined"
        )
    return RefusalError(
        f"it has a {quoted(node.kind)} node, which is not read and may hold geometry"
    )
