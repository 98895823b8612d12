"""Text to tokens: keywords, names, and the words that could be either."""

import re
from functools import lru_cache
from typing import Any

from ltlkit.errors import ParseError, unknown
from ltlkit.formula import FALSE, TRUE, prop
from ltlkit.syntax.names import quote, terminal, unquote
from ltlkit.syntax.table import END, lexicon

Token = tuple[str, Any]  # a terminal, and the value that the builder gets

_LETTERS: dict[str, Token] = {"F": ("EVENTUALLY", "eventually"), "G": ("ALWAYS", "always"), "X": ("NEXT", "next")}
_PREFIX_LETTERS: dict[str, Token] = {"i": ("IMPLIES", "implies"), "e": ("IFF", "iff")}
_CONSTANTS = {"TRUE": TRUE, "FALSE": FALSE}
INFIX = {"AND", "OR", "XOR", "IMPLIES", "IFF", "UNTIL", "RELEASE", "WEAK_UNTIL", "STRONG_RELEASE"}
OPERAND_ENDS = {"NAME", "TRUE", "FALSE", "CLOSE"}
_REMEMBERED_WORDS = 2048
_EITHER = "EITHER"  # an infix keyword that is also a known proposition, until the token before it settles which


class _BadWord(Exception):
    """Why a word cannot be read. `Scanner.scan` adds where it stands."""


class Scanner:
    """Reads the words of one dialect, with one set of known propositions, and remembers their tokens."""

    def __init__(self, dialect: str, known: frozenset[str] | None) -> None:
        for name in known or ():
            prop(name)  # refuses what cannot be a name
        self.dialect, self.known = dialect, known
        self._words = lexicon().words
        self._tokens: dict[str, list[Token]] = {}
        self._has_either = False

    def scan(self, text: str) -> list[Token]:
        """The tokens of the text, and then one for its end."""
        tokens: list[Token] = []
        remembered = self._tokens.get
        try:
            for word in self._words.findall(text):
                tokens += remembered(word) or self._remember(word)
        except _BadWord as error:
            raise ParseError(str(error), text, self.locate(text, len(tokens))[0]) from None
        tokens.append((END, None))
        if self._has_either:
            _settle_keywords(tokens)
        if self.dialect == "spot-ltlf":
            for index in _bare_nexts(tokens):
                tokens[index] = ("WEAK_NEXT", "weak_next")
        elif "[" in text:
            self._refuse_mixed_nexts(text, tokens)
        return tokens

    def locate(self, text: str, index: int) -> tuple[int, str]:
        """The position and the word of the token with this index. The end's word is empty."""
        for match in self._words.finditer(text):
            try:
                index -= len(self._read(match[0]))
            except _BadWord:
                index = -1
            if index < 0:
                return match.start(), match[0]
        return len(text.rstrip()), ""

    def _remember(self, word: str) -> list[Token]:
        tokens = self._read(word)
        if len(self._tokens) >= _REMEMBERED_WORDS:
            self._tokens.clear()
        if len(word) <= 100:
            self._tokens[word] = tokens
        return tokens

    def _read(self, word: str) -> list[Token]:
        kind = terminal(word)
        if kind is None:
            raise _BadWord(_stray(word))
        if self.dialect == "prefix" and word in _PREFIX_LETTERS:
            return [_PREFIX_LETTERS[word]]
        if kind != "NAME":
            return [self._keyword(word, kind)]
        if word[0] in _LETTERS:
            return self._split(word)
        return [self._name(unquote(word) if word[0] == '"' else word)]

    def _name(self, name: str) -> Token:
        if not name:
            raise _BadWord("A name cannot be empty.")
        if self.known is not None and name not in self.known:
            raise _BadWord(unknown("proposition", name, self.known))
        return "NAME", prop(name)

    def _keyword(self, word: str, kind: str) -> Token:
        if word in (self.known or ()) and word.isalnum() and word not in ("F", "G", "X", "WX"):
            if kind not in INFIX or self.dialect == "prefix":
                return self._name(word)
            self._has_either = True
            return _EITHER, (kind, word)
        if kind in ("STEPS", "RANGE"):
            return kind, _steps(word)
        return kind, _CONSTANTS.get(kind) or kind.lower()

    def _split(self, word: str) -> list[Token]:
        """The tokens of a word that starts with F, G or X."""
        rest = word.lstrip("FGX")
        operators = [_LETTERS[letter] for letter in word[: len(word) - len(rest)]]
        if not rest:
            return operators
        if self.dialect.startswith("spot"):
            constant = _CONSTANTS.get(terminal(rest) or "")
            return [*operators, *(self._read(rest) if constant else [self._name(rest)])]
        if self.known is None:
            raise _BadWord(_ambiguous(word, rest))
        names = [name for name in self.known if word.endswith(name) and len(name) >= len(rest)]
        name = max(names, key=len, default=word)  # the whole word wins over any split of it
        return [*operators[: len(word) - len(name)], self._name(name)]

    def _refuse_mixed_nexts(self, text: str, tokens: list[Token]) -> None:
        if any(kind == "STRONG" for kind, _ in tokens) and (bare := _bare_nexts(tokens)):
            reason = (
                "This formula mixes X[!] with a bare X, as Spot does for the strong and the weak next. "
                'Read it with the dialect "spot-ltlf", or write X for the strong next and WX for the weak one.'
            )
            raise ParseError(reason, text, self.locate(text, bare[0])[0])


@lru_cache(maxsize=16)
def scanner(dialect: str, known: frozenset[str] | None) -> Scanner:
    """A scanner that may already know the words."""
    return Scanner(dialect, known)


def _settle_keywords(tokens: list[Token]) -> None:
    """A known proposition wins where an operand is due."""
    for index, (kind, value) in enumerate(tokens):
        if kind == _EITHER:
            operator, word = value
            after_operand = index > 0 and tokens[index - 1][0] in OPERAND_ENDS
            tokens[index] = (operator, operator.lower()) if after_operand else ("NAME", prop(word))


def _bare_nexts(tokens: list[Token]) -> list[int]:
    nexts = [index for index, (kind, _) in enumerate(tokens) if kind == "NEXT"]
    return [index for index in nexts if tokens[index + 1][0] not in ("STRONG", "STEPS", "RANGE")]


def _steps(word: str) -> tuple[int, int]:
    numbers = [int(digits[:30]) for digits in re.findall("0*([0-9]+)", word)]  # 30 digits are past any limit
    if numbers[0] > numbers[-1]:
        raise _BadWord(f"The range {word} ends before it starts.")
    return numbers[0], numbers[-1]


def _ambiguous(word: str, rest: str) -> str:
    split = " ".join([*word[: len(word) - len(rest)], rest])
    return (
        f"{word} is ambiguous: it could be one name, or operators before {rest}. "
        f"Write {quote(word)} for the name, or {split} for the operators. "
        'Known propositions also settle it, and in the dialect "spot" such words always split.'
    )


def _stray(word: str) -> str:
    if word[0] == '"':
        return "This quoted name is never closed."
    if word in "[]":
        return "Square brackets hold a bound, as in X[3] or F[1:5]. To group, use round brackets."
    return f'Unexpected character {word!r}. A name that holds it needs double quotes, as in "room-1".'
