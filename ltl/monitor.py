"""Judges one task along a trace, step by step, without building its graph."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

from ltlkit.automata.terms import Terms
from ltlkit.automata.tracker import Tracker
from ltlkit.automata.wording import state_formula
from ltlkit.errors import LTLError
from ltlkit.formula import FALSE, TRUE, Formula
from ltlkit.labels import Alphabet, as_propositions
from ltlkit.limits import DEFAULT_LIMITS, Limits
from ltlkit.syntax.parser import as_formula
from ltlkit.tasks import names_in, rule_for


class Verdict(StrEnum):
    """How a task stands. It compares equal to its text."""

    PENDING = "pending"
    SUCCESS = "success"
    FAILURE = "failure"


class Monitor:
    def __init__(
        self,
        task: Any,
        alphabet: Any = None,
        until: str | None = None,
        propositions: Iterable[str] | None = None,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        propositions = as_propositions(propositions)
        self.task = as_formula(task, propositions, limits)
        names, terms = names_in(self.task), Terms()
        self._alphabet = Alphabet(alphabet, frozenset(names), propositions)
        self.until = rule_for(terms.positive[self.task], until)
        self._task = Tracker(terms.positive[self.task], names, self._alphabet.letters, 100_000)
        self._negation = Tracker(terms.negative[self.task], names, self._alphabet.letters, 100_000)
        self.reset()

    def reset(self) -> None:
        self._parts, self._negated = self._task.start, self._negation.start
        self._accepts: bool | None = None
        self.verdict = Verdict.PENDING

    @property
    def unsatisfiable(self) -> bool:
        return not self._task.can_hold[self._task.start]

    @property
    def formula(self) -> Formula:
        if self.verdict != "pending":
            return TRUE if self.verdict == "success" else FALSE
        return self.task if self._accepts is None else state_formula(self._task.states, self._parts)

    def step(self, label: Any) -> Verdict:
        letter = self._alphabet.read(label)
        if self.verdict == "pending":
            self._parts, self._accepts = self._task.step(self._parts, letter)
            if self.until == "end":
                self._negated = self._negation.step(self._negated, letter)[0]
            if self._accepts:
                if self.until == "satisfied" or not self._negation.can_hold[self._negated]:
                    self.verdict = Verdict.SUCCESS
            elif not self._task.can_hold[self._parts]:
                self.verdict = Verdict.FAILURE
        return self.verdict

    def finish(self) -> Verdict:
        if self._accepts is None:
            raise LTLError("A trace needs at least one label: call step() before finish().")
        self.verdict = Verdict.SUCCESS if self._accepts else Verdict.FAILURE
        return self.verdict
