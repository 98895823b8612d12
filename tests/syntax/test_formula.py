import copy
import gc
import pickle
import weakref

import pytest

import ltlkit
from ltlkit import FALSE, TRUE, Formula, LTLError, from_tuple, parse, prop
from ltlkit.formula import subformulas
from ltlkit.syntax.tuples import parse_tuple


def test_fields():
    f = parse("F(a & X b) | a")
    assert (f.op, f.depth, f.size, f.propositions) == ("or", 4, 7, {"a", "b"})
    assert [str(part) for part in subformulas(f)] == ["a", "b", "X b", "a & X b", "F(a & X b)", "F(a & X b) | a"]


def test_formulas_are_immutable():
    with pytest.raises(AttributeError):
        parse("F a").op = "always"
    with pytest.raises(AttributeError):
        del parse("F a").args


def test_unused_formulas_are_freed():
    reference = weakref.ref(Formula("next", prop("only here")))
    gc.collect()
    assert reference() is None


def test_and_and_or_take_any_number_of_operands():
    assert (Formula("and"), Formula("or"), Formula("and", prop("a"))) == (TRUE, FALSE, prop("a"))


@pytest.mark.parametrize("arguments", [("untill", TRUE, TRUE), ("until", TRUE), ("not", "a"), ("prop",)])
def test_construction_is_checked(arguments):
    with pytest.raises(LTLError):
        Formula(*arguments)


def test_every_form_reads_back(formulas):
    for f in formulas:
        assert parse(str(f)) is f
        assert parse(str(f), "spot") is f
        assert parse(f.to_text("unicode")) is f
        assert from_tuple(f.to_tuple()) is f
        assert parse_tuple(repr(f.to_tuple())) is f
        assert pickle.loads(pickle.dumps(f)) is copy.deepcopy(f) is copy.copy(f) is f


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("F (got_iron & (F (used_factory))) & (F(got_gold))", "F(got_iron & F used_factory) & F got_gold"),
        ("a -> b -> c", "a -> (b -> c)"),
        ("a <-> b -> c", "a <-> (b -> c)"),
        ("not (a or b) until not always c", "!(a | b) U !G c"),
        ('"a" & "Goal" & "until" & "a b"', 'a & "Goal" & "until" & "a b"'),
    ],
)
def test_ascii(text, printed):
    assert str(parse(text)) == printed


def test_other_styles():
    f = parse('F(got_wood & !X "50% {a}") U WX true')
    assert f"{f:unicode}" == '◇(got_wood ∧ ¬○"50% {a}") U WX ⊤'
    assert f"{f:latex}" == (
        r"\mathsf{F}(\mathit{got\_wood} \land \lnot \mathsf{X}\,\mathit{50\%\ \{a\}}) "
        r"\mathbin{\mathsf{U}} \mathsf{WX}\,\top"
    )
    assert "\\input" not in prop("\\input{x}").to_text("latex")
    assert f"{parse('F a'):>5}" == "  F a"
    assert repr(parse("F a")) == "parse('F a')"
    with pytest.raises(LTLError, match="Did you mean 'latex'"):
        f.to_text("LaTeX")


def test_tuples_are_those_of_lpopl():
    assert from_tuple(("until", "True", "a")) is parse("true U a")
    assert from_tuple(["and", "a", ["not", False], "c"]) is parse("a & !false & c")
    assert parse("a & b & F c").to_tuple() == ("and", "a", ("and", "b", ("eventually", "c")))


@pytest.mark.parametrize("nested", [(), ("a",), ("until", "a"), ("untill", "a", "b"), ("not", 3), (1, "a"), None, ""])
def test_bad_tuples(nested):
    with pytest.raises(LTLError):
        from_tuple(nested)


def test_every_public_name_exists():
    assert all(getattr(ltlkit, name) is not None for name in ltlkit.__all__)
    assert not hasattr(ltlkit, "missing")
