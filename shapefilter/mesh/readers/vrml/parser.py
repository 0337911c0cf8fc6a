"""The syntax of both VRML versions. USE shares nodes, and prototypes are expanded here."""

import re
from typing import Any, NamedTuple

from shapefilter.mesh import limits
from shapefilter.mesh.model import RefusalError
from shapefilter.mesh.readers.scan import line_number
from shapefilter.mesh.readers.vrml.nodes import Node, Parameter
from shapefilter.mesh.readers.vrml.tokens import END, NUMBERS, STRING, WORD, Tokens

_EVENTS = ("eventIn", "eventOut")
_FIELDS = ("field", "exposedField")
_TIGHT_COMMA = re.compile(rb"\d,\d")
_WHOLE_TRIPLES = re.compile(
    rb"(?:N(?:\s++N){2}[\s,]*+)*+\Z|(?:N(?:\s*+,\s*+N){2}[\s,]*+)*+\Z".replace(b"N", rb"[-+\deE]++")
)


class _Prototype(NamedTuple):
    defaults: dict[str, Any]
    body: Node


class Parser:
    """Parses one file. `copies` counts the nodes that prototypes make."""

    def __init__(self, data: bytearray, copies: limits.Tally) -> None:
        self._tokens = Tokens(data)
        self._copies = copies
        self._named: dict[str, Node] = {}
        self._prototypes: dict[str, _Prototype] = {}
        self._events: set[str] = set()  # of the prototype whose body is being parsed
        self._nodes = limits.Tally(limits.INSTANCES)

    def parse(self) -> list[Node]:
        """The file's top nodes."""
        return self._statements(END, 0)

    def _statements(self, closing: str, depth: int) -> list[Node]:
        nodes = []
        while self._tokens.kind != closing:
            if not self._declaration(depth):
                nodes.append(self._node(depth + 1))
        return nodes

    def _declaration(self, depth: int) -> bool:
        """Take a ROUTE, a PROTO or an EXTERNPROTO, if one is next."""
        tokens = self._tokens
        if not tokens.is_word("ROUTE", "PROTO", "EXTERNPROTO"):
            return False
        limits.NESTING.check(depth)
        if tokens.is_word("ROUTE"):
            tokens.pass_route()
            return True
        keyword, name = tokens.value, tokens.take_name()
        tokens.take("[")
        defaults: dict[str, Any] = {}
        declared = set()
        while tokens.kind != "]":
            declared.add(self._interface(defaults, depth + 1, has_values=keyword == "PROTO"))
        tokens.advance()
        if keyword == "EXTERNPROTO":  # never fetched, so its instances are unknown nodes
            self._value(depth + 1)
            return True
        outer = self._named, self._prototypes, self._events
        self._named, self._prototypes = {}, dict(self._prototypes)
        self._events = declared - defaults.keys()
        tokens.take("{")
        body = self._statements("}", depth + 1)
        tokens.advance()
        self._named, self._prototypes, self._events = outer
        # Only the first node of a prototype's body is shown.
        self._prototypes[name] = _Prototype(defaults, body[0] if body else Node("Group", {}))
        return True

    def _interface(self, fields: dict[str, Any], depth: int, *, has_values: bool = True) -> str:
        """Take one field or event that a prototype or a script declares, and return its name."""
        tokens = self._tokens
        keyword = tokens.take(WORD, "a field's declaration")
        name = tokens.take_name()
        if (has_values and keyword in _FIELDS) or tokens.is_word("IS"):
            fields[name] = self._value(depth)
        return name

    def _node(self, depth: int) -> Node:
        limits.NESTING.check(depth)
        self._nodes.add(1)
        tokens = self._tokens
        if tokens.is_word("USE"):
            name = tokens.take_name()
            return self._named.get(name) or Node("USE", {"name": name})
        label = ""
        while tokens.is_word("DEF"):  # files that were pasted together repeat it
            label = tokens.take_name()
        self._named.pop(label, None)
        kind = tokens.take(WORD, "a node")
        tokens.take("{")
        fields: dict[str, Any] = {}
        children = []
        while tokens.kind != "}":
            if self._declaration(depth):
                continue
            if tokens.at_node():
                children.append(self._node(depth + 1))
            elif kind == "Script" and tokens.is_word(*_EVENTS, *_FIELDS):
                self._interface(fields, depth)
            else:
                field = tokens.take(WORD, "a field or '}'")
                value = self._value(depth, is_points=field == "point" and kind.startswith("Coord"))
                if isinstance(value, Parameter) and value.name in self._events:
                    continue  # An event has no value of its own.
                if field == "children" and kind not in self._prototypes:
                    children += value if isinstance(value, list) else [value]
                else:
                    fields[field] = value
        tokens.advance()
        if children:
            fields["children"] = children
        if prototype := self._prototypes.get(kind):
            node = self._filled(prototype.body, prototype.defaults | fields, {})
        else:
            node = Node(kind, fields)
        if label:
            self._named.setdefault(label, node)  # a later DEF inside this node wins
        return node

    def _value(self, depth: int, *, is_points: bool = False) -> Any:
        tokens = self._tokens
        if tokens.kind != "[":
            return self._item(depth, is_points)
        tokens.advance()
        items = []
        while tokens.kind != "]":
            if not self._declaration(depth):
                items.append(self._item(depth, is_points))
        tokens.advance()
        return items

    def _item(self, depth: int, is_points: bool) -> Any:
        tokens = self._tokens
        if tokens.kind == NUMBERS:
            if is_points:
                self._check_commas()
            numbers = tokens.value
            tokens.advance()
            return numbers
        if tokens.kind == STRING:
            return tokens.take(STRING)
        if tokens.at_node():
            return self._node(depth + 1)
        if tokens.is_word("IS"):
            return Parameter(tokens.take_name())
        word = tokens.take(WORD, "a value or ']'")
        return None if word == "NULL" else word

    def _check_commas(self) -> None:
        """A comma is a blank in VRML, so decimal commas would silently make other points."""
        data, start, end = self._tokens.data, self._tokens.start, self._tokens.end
        if data.find(b".", start, end) >= 0 or not _TIGHT_COMMA.search(data, start, end):
            return
        if not _WHOLE_TRIPLES.match(re.sub(rb"#[^\r\n]*", b"", data[start:end])):
            raise RefusalError(
                f"the points from line {line_number(data, start)} seem to have decimal commas, "
                "which VRML takes for separators. Export it with decimal points"
            )

    def _filled(self, value: Any, arguments: dict[str, Any], done: dict[Node, Node]) -> Any:
        """`value` with its parameters replaced. Nodes without any stay shared."""
        if isinstance(value, Parameter):
            return arguments.get(value.name)
        if isinstance(value, list):
            items = []
            for item in value:
                filled = self._filled(item, arguments, done)
                items += filled if isinstance(filled, list) else [filled]
                self._copies.add(len(filled) if isinstance(filled, list) else 1)
            return items
        if not isinstance(value, Node) or not value.has_parameters:
            return value
        if value not in done:
            self._copies.add(1)
            fields = {}
            for name, field in value.fields.items():
                if not isinstance(field, Parameter) or field.name in arguments:
                    fields[name] = self._filled(field, arguments, done)
            done[value] = Node(value.kind, fields)
        return done[value]
