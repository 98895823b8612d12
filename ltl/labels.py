"""Labels, the sets of propositions that are true at one step, and alphabets, the labels that can occur."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from functools import lru_cache
from numbers import Real
from reprlib import repr as brief
from typing import Any

from ltlkit.errors import LTLError, unknown

Label = frozenset[str]
Declared = tuple[str, ...] | frozenset[str] | None  # propositions, as `as_propositions` gives them
EMPTY: Label = frozenset()
_FORMS = "Give a collection of names, a mapping from name to bool, or a 0/1 vector over declared `propositions`."


def as_label(label: Any, propositions: Collection[str] | None = None) -> Label:
    """The names that are true, from a collection of names, a mapping from name to bool, one name or a 0/1 vector.

    A vector follows the order of `propositions`. Where those are declared, any other name is an error.
    """
    if isinstance(label, (frozenset, set)):
        names = mentioned = label
    elif isinstance(label, str):
        names = mentioned = {label} if label else set()
    elif isinstance(label, Mapping):
        names, mentioned = {name for name, value in label.items() if _bit(value, label)}, set(label)
    else:
        names = mentioned = _from_items(label, propositions)
    for name in mentioned:
        if not isinstance(name, str):
            raise LTLError(f"The label {brief(label)} holds {brief(name)}, which is not a name. {_FORMS}")
        if propositions is not None and name not in propositions:
            raise LTLError(unknown("proposition", name, propositions))
    return frozenset(names)


def _from_items(label: Any, propositions: Collection[str] | None) -> set[str]:
    """The names in a list, tuple, array or tensor of names or of bits."""
    items = label.tolist() if hasattr(label, "tolist") else label
    if not isinstance(items, Iterable) or isinstance(items, (bytes, bytearray)):
        raise LTLError(f"{brief(label)} is not a label. {_FORMS}")
    items = list(items)
    if all(isinstance(item, str) for item in items):
        return set(items)
    bits = [_bit(item, label) for item in items]
    if propositions is None or isinstance(propositions, (set, frozenset)):
        raise LTLError(f"The label {brief(label)} is a vector: declare `propositions`, as a list in the same order.")
    if len(bits) != len(propositions):
        raise LTLError(f"The label {brief(label)} has {len(bits)} entries for {len(propositions)} propositions.")
    return {name for name, bit in zip(propositions, bits, strict=True) if bit}


def _bit(value: Any, label: Any) -> bool:
    number = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(number, Real) or number not in (0, 1):
        raise LTLError(f"The label {brief(label)} holds {brief(value)} where a bool, 0 or 1 is due. {_FORMS}")
    return bool(number)


def as_trace(trace: Any, propositions: Collection[str] | None = None) -> list[Label]:
    """A non-empty list of labels."""
    if isinstance(trace, (str, bytes, Set, Mapping)) or not isinstance(trace, Iterable):
        raise LTLError(f"A trace is a list of labels, such as [{{'a'}}, set(), {{'a', 'b'}}], not {brief(trace)}.")
    labels = [as_label(label, propositions) for label in trace]
    if not labels:
        raise LTLError("A trace needs at least one label.")
    return labels


def as_propositions(propositions: Iterable[str] | None) -> Declared:
    """Declared names as a tuple, or as a frozenset if they came in no order. A bare string is one name."""
    if propositions is None:
        return None
    if isinstance(propositions, str):
        return (propositions,)
    names = tuple(propositions) if isinstance(propositions, Iterable) else (propositions,)
    if not all(isinstance(name, str) for name in names):
        raise LTLError(f"Propositions must be a collection of names, not {brief(propositions)}.")
    return frozenset(names) if isinstance(propositions, (set, frozenset)) else names


def show(label: Label) -> str:
    """A label as it appears in messages."""
    return "{" + ", ".join(sorted(label)) + "}"


def project(letters: Iterable[Label], names: Label) -> tuple[list[Label], list[int]]:
    """The distinct labels that remain once all but `names` are dropped, and which of them each letter became."""
    index: dict[Label, int] = {}
    columns = [index.setdefault(letter & names, len(index)) for letter in letters]
    return list(index), columns


class Alphabet:
    """The labels that can occur, as seen by tasks that use only some of the propositions.

    Attributes:
        declared: None, "exclusive" or a tuple of labels in a fixed order.
        letters: The declared labels with unused names dropped; None if any label can occur.
    """

    def __init__(self, declared: Any, used: Label, propositions: Declared = None) -> None:
        self.used = used
        self.propositions = propositions
        self.declared = _declared(declared, propositions)
        self.letters: list[Label] | None = None
        if self.declared == "exclusive":
            self.letters = [EMPTY, *(frozenset([name]) for name in sorted(used))]
        elif isinstance(self.declared, tuple):
            self.letters = project(self.declared, used)[0]
        self.index = {letter: column for column, letter in enumerate(self.letters or ())}

    def read(self, label: Any) -> Label:
        """A label in any form, with unused names dropped. One outside the alphabet is an error."""
        letter = as_label(label, self.propositions) & self.used
        if self.letters is not None and letter not in self.index:
            raise LTLError(f"The label {show(letter)} is outside the alphabet, {self._describe(self.letters)}.")
        return letter

    def _describe(self, letters: Sequence[Label]) -> str:
        if self.declared == "exclusive":
            return "which is exclusive: at most one proposition holds at a time"
        return "which allows " + ", ".join(map(show, letters[:12])) + (", ..." if len(letters) > 12 else "")


def _declared(alphabet: Any, propositions: Declared) -> str | tuple[Label, ...] | None:
    if alphabet is None or (isinstance(alphabet, str) and alphabet == "exclusive"):
        return alphabet
    if isinstance(alphabet, (str, bytes, Mapping)) or not isinstance(alphabet, Iterable):
        raise LTLError(f'An alphabet is None, "exclusive" or a list of labels, not {brief(alphabet)}.')
    labels = tuple([label if type(label) is frozenset else as_label(label, propositions) for label in alphabet])
    if not labels:
        raise LTLError("An alphabet needs at least one label.")
    return _in_order(labels, propositions)


@lru_cache(maxsize=16)  # a world's alphabet comes again with every sampled task
def _in_order(labels: tuple[Label, ...], propositions: Declared) -> tuple[Label, ...]:
    checked = {as_label(label, propositions) for label in labels}
    return tuple(sorted(checked, key=lambda label: (len(label), sorted(label))))
