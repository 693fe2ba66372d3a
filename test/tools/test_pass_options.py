import pytest

from xdsl_ge.tools.passes import parse_specs


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("keep.cfg", ("keep.cfg",)),
        ("../out/2.cfg", ("../out/2.cfg",)),
        (r"C:\new\keep.cfg", (r"C:\new\keep.cfg",)),
        ("/layer.0/Add,p2o.Conv.1,层", ("/layer.0/Add", "p2o.Conv.1", "层")),
        ('"a, b=c.d}",e.f', ("a, b=c.d}", "e.f")),
        ("-1,2.5,true,word", (-1, 2.5, True, "word")),
    ],
)
def test_a_value_needs_no_quotes(text, values):
    first, second = parse_specs(f"a{{x={text} y=1}},b")
    assert first.parameters == {"x": values, "y": (1,)}
    assert second.name == "b"
