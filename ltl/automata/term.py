"""One node of a formula in negation normal form."""

from __future__ import annotations

from itertools import count

from ltlkit.formula import FALSE, TRUE, Formula, make

_serial = count()


class Term:
    """A node in negation normal form, which remembers the formula that it stands for.

    Attributes:
        op: "true", "false", "literal", "and", "or", "next", "until" or "release".
        weak: Whether the trace may end while this temporal operator is still waiting.
        temporal: The temporal terms nearest the top, this one included; empty for a condition on one label.
        implies: Temporal terms that are known to hold wherever this one does. These links form no cycle.
        serial: Rises in the order in which terms are written.
    """

    __slots__ = ("args", "depth", "implies", "negated", "op", "serial", "source", "temporal", "weak")

    def __init__(self, op: str, args: tuple[Term, ...], source: Formula, negated: bool, weak: bool = False) -> None:
        self.op = op
        self.args = args
        self.source = source
        self.negated = negated
        self.weak = weak
        self.depth = source.depth
        self.serial = next(_serial)
        self.implies: tuple[Term, ...] = ()
        self.temporal: tuple[Term, ...] = ()
        if op == "and" or op == "or":
            self.temporal = tuple({inner: None for arg in args for inner in arg.temporal})
        elif op == "next":
            self.temporal = (self, *[inner for inner in args[0].temporal if inner.op != "next"])
        elif args:
            self.temporal = (self,)

    @property
    def conjuncts(self) -> tuple[Term, ...]:
        return self.args if self.op == "and" else (self,)

    @property
    def formula(self) -> Formula:
        return make("not", (self.source,)) if self.negated else self.source


ALWAYS_TRUE = Term("true", (), TRUE, False)
NEVER_TRUE = Term("false", (), FALSE, False)
