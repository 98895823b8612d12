"""Builds a task's table from its conjuncts: each is explored alone, and numpy multiplies the results."""

from collections.abc import Sequence

from ltlkit.automata.explore import explore_letters
from ltlkit.automata.machine import renumbering, representatives
from ltlkit.automata.memo import Budget
from ltlkit.automata.states import ALWAYS, NEVER, WON
from ltlkit.automata.table_machine import TableMachine
from ltlkit.automata.term import Term
from ltlkit.errors import LimitError
from ltlkit.labels import Label, project
from ltlkit.limits import Limits

Started = tuple[TableMachine, int]  # a machine and its start
_ROOMY = 100_000  # a product of up to this many cells is taken without shrinking its factor first


class TableBuilder:
    """Builds tables of at most `most` states over one list of letters, sharing conjuncts between tasks."""

    def __init__(self, letters: Sequence[Label], names: Sequence[str], budget: Budget, most: int, limits: Limits):
        self._letters, self._names, self._budget, self._most, self._limits = letters, names, budget, most, limits
        self._conjuncts: dict[Term, Started] = {}

    def build(self, task: Term, stop: bool) -> Started:
        """The machine for a task. With `stop`, whatever accepts has won."""
        if task.op == "and" and task.temporal:
            try:
                machine, start = self._multiply(task.args)
                if stop:
                    machine.cells[machine.cells & 1 == 1] = WON
                return machine, start
            except LimitError:
                pass  # conjuncts can restrain each other, so the whole may be small where its parts are not
        return self._explore(task, stop)

    def check_cells(self, states: int) -> None:
        if states * len(self._letters) > self._limits.cells:
            raise self._limits.exceeded("cells", "The progression table's size", "Monitor needs no table.")

    def _explore(self, task: Term, stop: bool) -> Started:
        letters, columns = project(self._letters, task.source.propositions)
        cells, start = explore_letters(task, stop, letters, self._budget, self._most)
        self.check_cells(len(cells))
        return TableMachine(cells.take(columns, axis=1), self._letters, self._names), start

    def _conjunct(self, term: Term) -> Started:
        if term not in self._conjuncts:
            self._conjuncts[term] = self._explore(term, False)
        return self._conjuncts[term]

    def _multiply(self, terms: Sequence[Term]) -> Started:
        machine, start = self._conjunct(terms[0])
        for term in terms[1:]:
            factor, at = self._conjunct(term)
            if (len(machine) - 1) * (len(factor) - 1) * len(self._letters) > _ROOMY:
                machine, start = self._shrink(machine, start)
            size = (len(machine) - 1) * (len(factor) - 1)
            if size > 2 * self._most:
                raise self._budget.refusal()
            self.check_cells(4 * size)
            self._budget.spend(size * len(self._letters) / 30)
            machine = machine.product(factor)
            start = (start - 1) * (len(factor) - 1) + at if start and at else NEVER
        return machine, start

    def _shrink(self, machine: TableMachine, start: int) -> Started:
        """The same behaviour, from just the states that can be reached and differ."""
        classes = representatives(machine, self._budget)
        reached, _ = machine.walk([NEVER, ALWAYS, int(classes[start])], classes.take(machine.cells >> 1))
        outcomes = renumbering(reached, classes)
        return machine.select(reached, outcomes), int(outcomes[2 * start]) >> 1
