import pytest

from ltlkit import LTLError, read_traces
from ltlkit.syntax.files import composed
from ltlkit.syntax.traces import parse_trace, trace_text

TRACE = [{"a"}, set(), {"a", "goal"}]


@pytest.fixture
def read(tmp_path):
    def read(content, propositions=None):
        (tmp_path / "trace.jsonl").write_bytes(content.encode())
        return read_traces(tmp_path / "trace.jsonl", propositions)

    return read


@pytest.mark.parametrize("text", ["{a}, {}, {a, goal}", ' {"a"}{};{a goal,} ', '[["a"], [], ["a", "goal"]]'])
def test_typed_traces(text):
    assert parse_trace(text) == TRACE


@pytest.mark.parametrize(
    ("text", "label"),
    [("", set()), ("goal", {"goal"}), ("F,true, 1", {"F", "true", "1"}), ('{"a": true, "b": false}', {"a"})],
)
def test_typed_labels(text, label):
    assert parse_trace(text) == [label]


def test_printed_traces_read_back(formulas):
    trace = [set(map(composed, formula.propositions)) for formula in formulas]
    assert parse_trace(trace_text(trace)) == trace


@pytest.mark.parametrize("text", ["{a", "{a}}", "{a} b", "{{a}}", "a & b", "a;b", "!a", "room-1", '""', "[a]"])
def test_bad_typed_traces(text):
    with pytest.raises(LTLError, match=r"\^"):
        parse_trace(text)


@pytest.mark.parametrize(
    "content",
    [
        '["a"]\n[]\n["a", "goal"]\n',
        '\ufeff"a"\r\n\r\n""\r\n{"a": true, "goal": 1}',
        "[1, 0]\n[0, 0]\n[1, 1]",
        '{"t": 0, "label": ["a"]}\n{"label": []}\n{"label": {"a": true, "goal": true}}',
        '[["a"], [], ["a", "goal"]]',
        '{"id": 7, "trace": ["a", "", ["a", "goal"]]}',
    ],
)
def test_files_of_one_trace(read, content):
    assert read(content, ["a", "goal"]) == [TRACE]


def test_files_of_several_traces(read):
    assert read('[["a"], ["b"]]\n{"trace": [[]]}') == [[{"a"}, {"b"}], [set()]]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("\n", "no labels"),
        ('["a"]\n[["a"]]', "line 2: Some lines are labels"),
        ('["a"]\n[\n"a"]', "line 2: Expected one whole JSON value"),
        ('{"trace": []}', "at least one label"),
        ("null", "not a label"),
        ("[1, 0]", "declare `propositions`"),
        pytest.param("[" * 100_000, "too deeply nested", id="deep"),
    ],
)
def test_bad_files(read, content, says):
    with pytest.raises(LTLError, match=says):
        read(content)
