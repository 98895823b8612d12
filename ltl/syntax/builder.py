"""What the grammar's rules build."""

from ltlkit.formula import Formula, join, make
from ltlkit.limits import Limits

Chain = tuple[str, list[Formula]]  # "and" or "or", and its operands so far


def check_length(text: str, limits: Limits) -> None:
    """Refuse a formula's text that is too long, before any of it is read."""
    if len(text) > limits.text_size:
        raise limits.exceeded("text_size", f"The formula's text, of {len(text):,} characters,")


class Builder:
    """One method for each alias in the grammar. An operator's token arrives as its `Formula.op`."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.expanded = 0

    def group(self, opening: str, inner: Formula, closing: str) -> Formula:
        return inner

    def unary(self, op: str, operand: Formula) -> Formula:
        return make(op, (operand,))

    def strong_next(self, op: str, mark: str, operand: Formula) -> Formula:
        return make("next", (operand,))

    def binary(self, left: Formula, op: str, right: Formula) -> Formula:
        return make(op, (left, right))

    def operator_first(self, op: str, left: Formula, right: Formula) -> Formula:
        return Formula(op, left, right)

    def first_link(self, left: Formula, op: str, right: Formula) -> Chain:
        return op, [left, right]

    def next_link(self, chain: Chain, op: str, right: Formula) -> Chain:
        chain[1].append(right)
        return chain

    def chain(self, chain: Chain) -> Formula:
        return join(*chain)

    def bounded(self, op: str, steps: tuple[int, int], operand: Formula) -> Formula:
        """`F[1:3] f` is `X(f | X(f | X f))`, and `G[1:3] f` is its dual, `WX(f & WX(f & WX f))`."""
        first, last = steps
        if last > self.limits.bound:
            raise self.limits.exceeded("bound", "The number of steps in a bounded operator")
        self.expanded += last + (last - first) * (1 + len(operand.args))
        if self.expanded > self.limits.text_size:
            raise self.limits.exceeded("text_size", "The formula's size, with its bounded operators expanded,")
        link, delay = ("or", "next") if op in ("next", "eventually") else ("and", "weak_next")
        result = operand
        for _ in range(last - first):
            result = join(link, (operand, make(delay, (result,))))
        for _ in range(first):
            result = make(delay, (result,))
        return result
