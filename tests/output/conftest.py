import pytest

from ltlkit import Formula, decompose, prop

AWKWARD = ['say "hi"', "it's", "<b>x</b>", "&amp;", "\\N\\", "[red]{a|b}", "`*$$_#;", "two\nlines", "木", "True"]


@pytest.fixture(params=AWKWARD)
def awkward(request):
    """A name full of markup, and the decomposition of a task of that name that reaches a proposition of that name."""
    return request.param, decompose({request.param: Formula("eventually", prop(request.param))})
