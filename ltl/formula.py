"""Formulas of linear temporal logic on finite traces (LTLf; De Giacomo and Vardi, IJCAI 2013)."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from ltlkit.errors import LTLError, unknown
from ltlkit.limits import DEFAULT_LIMITS, Limits

UNARY = ("not", "next", "weak_next", "eventually", "always")
BINARY = ("xor", "implies", "iff", "until", "release", "weak_until", "strong_release")
ARITY = {"true": 0, "false": 0} | dict.fromkeys(UNARY, 1) | dict.fromkeys(BINARY, 2)  # "and" and "or" take any number


class _Fields:
    """A formula while its fields are being filled in."""

    __slots__ = ("__weakref__", "_propositions", "args", "depth", "name", "op", "size")

    op: str
    args: tuple[Formula, ...]
    name: str
    depth: int
    size: int
    _propositions: frozenset[str] | None


class Formula(_Fields):
    """An immutable formula. Equal formulas are one object, so comparing and hashing cost nothing.

    Get one from `parse`, `from_tuple`, `prop(name)` or `Formula(op, *args)`.

    Attributes:
        op: "true", "false", "prop", "not", "and", "or", "xor", "implies", "iff", "next", "weak_next", "eventually",
            "always", "until", "release", "weak_until" or "strong_release".
        args: The operands. "and" and "or" have two or more, flattened, in written order.
        name: The name of a "prop"; empty for all else.
        depth: The operators on the longest path down to a leaf.
        size: The nodes of the syntax tree, counting a shared part each time that it occurs.
    """

    __slots__ = ()

    def __new__(cls, op: str, *args: Formula) -> Formula:
        for arg in args:
            if not isinstance(arg, Formula):
                raise LTLError(f"An operand must be a Formula, not {type(arg).__name__}: use parse() or prop().")
        if op == "and" or op == "or":
            return join(op, args)
        if op not in ARITY:
            raise LTLError(unknown("operator", op, [*ARITY, "and", "or"]))
        if len(args) != ARITY[op]:
            raise LTLError(f"The operator {op!r} takes {ARITY[op]} operand(s), not {len(args)}.")
        return make(op, args)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A Formula is immutable.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("A Formula is immutable.")

    @property
    def propositions(self) -> frozenset[str]:
        """The names that the formula uses."""
        names = self._propositions
        if names is None:
            names = frozenset([part.name for part in subformulas(self) if part.op == "prop"])
            object.__setattr__(self, "_propositions", names)
        return names

    def progress(self, label: Any) -> Formula:
        """What the rest of the trace must satisfy after `label`, if there is a rest."""
        from ltlkit.progression import progress

        return progress(self, label)

    def holds(self, trace: Iterable[Any]) -> bool:
        """Whether a finite, non-empty list of labels satisfies the formula."""
        from ltlkit.semantics import holds

        return holds(self, trace)

    def simplify(self) -> Formula:
        """An equivalent formula, as short as could be found."""
        from ltlkit.simplify import simplify

        return simplify(self)

    def equivalent(self, other: Formula | str) -> bool:
        """Whether the same traces satisfy both formulas."""
        from ltlkit.equivalence import equivalent
        from ltlkit.syntax.parser import as_formula

        return equivalent(self, as_formula(other))

    def to_tuple(self) -> tuple[Any, ...] | str:
        """The nested tuples of LPOPL and LTL2Action, with binary "and" and "or"."""
        from ltlkit.syntax.tuples import to_tuple

        return to_tuple(self)

    def to_text(self, style: str = "ascii", limits: Limits = DEFAULT_LIMITS) -> str:
        """The formula in the style "ascii", "unicode" or "latex". `parse` reads the first two back."""
        from ltlkit.syntax.printer import to_text

        return to_text(self, style, limits)

    def draw(self, path: Any = None, **options: Any) -> Any:
        """A picture of the syntax tree; see `ltlkit.draw`."""
        from ltlkit.output.drawing import draw

        return draw(self, path, **options)

    def __str__(self) -> str:
        return self.to_text()

    def __format__(self, spec: str) -> str:
        return self.to_text(spec) if spec in ("ascii", "unicode", "latex") else format(str(self), spec)

    def __repr__(self) -> str:
        from ltlkit.syntax.printer import abbreviate

        return f"parse({abbreviate(self, 1000)!r})"

    def _repr_latex_(self) -> str | None:
        return f"${self.to_text('latex')}$" if self.size <= 1000 else None

    def __reduce__(self) -> tuple[Any, ...]:
        return from_rows, (to_rows(self)[0],)  # flat, since pickle recurses once per level

    def __copy__(self) -> Formula:
        return self

    def __deepcopy__(self, memo: object) -> Formula:
        return self


class _Entry(weakref.ref):
    """A weak reference that knows its key. A WeakValueDictionary would double the cost of building a formula."""

    __slots__ = ("key",)
    key: object


_interned: dict[object, _Entry] = {}


def _forget(entry: _Entry, interned: dict[object, _Entry] = _interned) -> None:  # bound early, to outlive shutdown
    if interned.get(entry.key) is entry:
        del interned[entry.key]


def _create(key: object, op: str, args: tuple[Formula, ...], name: str, depth: int, size: int) -> Formula:
    node: Any = _Fields()
    node.op = op
    node.args = args
    node.name = name
    node.depth = depth
    node.size = size
    node._propositions = None
    node.__class__ = Formula  # from here on it is frozen
    entry = _Entry(node, _forget)
    entry.key = key
    winner = _interned.setdefault(key, entry)()  # another thread may have come first
    if winner is None:
        _interned[key] = entry
        return node
    return winner


def prop(name: str) -> Formula:
    """The proposition called `name`, which may be any text but the empty one."""
    if not isinstance(name, str) or not name:
        raise LTLError(f"A proposition's name must be non-empty text, not {name!r}.")
    entry = _interned.get(name)
    return (entry and entry()) or _create(name, "prop", (), str(name), 0, 1)


def make(op: str, args: tuple[Formula, ...]) -> Formula:
    """`Formula(op, *args)` for inner loops: it checks nothing and flattens nothing."""
    key = (op, args)
    entry = _interned.get(key)
    if entry is not None and (found := entry()) is not None:
        return found
    depth, size = -1, 1
    for arg in args:
        size += arg.size
        if arg.depth > depth:
            depth = arg.depth
    return _create(key, op, args, "", depth + 1, size)


def join(op: str, operands: Iterable[Formula]) -> Formula:
    """The flat "and" or "or" of any number of operands."""
    args: list[Formula] = []
    for operand in operands:
        if operand.op == op:
            args += operand.args
        else:
            args.append(operand)
    if len(args) > 1:
        return make(op, tuple(args))
    return args[0] if args else TRUE if op == "and" else FALSE


TRUE = make("true", ())
FALSE = make("false", ())


def subformulas(*roots: Formula) -> list[Formula]:
    """Every distinct part of the formulas once, operands before their operator, left to right. It never recurses."""
    done: dict[Formula, None] = {}
    path: list[tuple[Formula | None, Iterable[Formula]]] = [(None, iter(roots))]
    while path:
        for part in path[-1][1]:
            if part not in done:
                if part.args:
                    path.append((part, iter(part.args)))
                    break
                done[part] = None
        else:
            if (finished := path.pop()[0]) is not None:
                done[finished] = None
    return list(done)


def to_rows(*roots: Formula) -> tuple[list[list[Any]], list[int]]:
    """Formulas as flat rows, `["prop", name]` or `[op, earlier row, ...]`, and the row of each root."""
    index = {part: row for row, part in enumerate(subformulas(*roots))}
    rows = [["prop", part.name] if part.op == "prop" else [part.op, *map(index.get, part.args)] for part in index]
    return rows, [index[root] for root in roots]


def from_rows(rows: Sequence[Sequence[Any]]) -> Formula:
    """The formula in the last of the rows that `to_rows` gave."""
    parts: list[Formula] = []
    for op, *args in rows:
        parts.append(prop(*args) if op == "prop" else Formula(op, *[parts[row] for row in args]))
    return parts[-1]
