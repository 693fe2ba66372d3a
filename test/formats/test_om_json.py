"""An .om as JSON, in the spelling of `atc --mode=1`."""

import json
import math

import pytest
from round_trips import read

from xdsl_ge.dialects.diagnostics import GeError

DESC = {"dtype": "DT_FLOAT16", "shape": {"dim": [2, 3]}, "layout": "ND"}


def model(**attributes):
    entries = [{"key": key, "value": value} for key, value in attributes.items()]
    weights = [{"key": "value", "value": {"t": {"desc": DESC}}}]
    ops = [
        {"name": "w", "type": "Const", "attr": weights, "output_desc": [DESC]},
        {"name": "n", "type": "Vendor", "input": ["w:0"], "attr": entries},
    ]
    return {"name": "m", "graph": [{"name": "g", "op": ops}]}


def test_values_are_read_as_atc_spells_them():
    document = model(
        text={"s": "abcd"},
        small={"f": "0.5"},
        endless={"f": "inf"},
        large={"i": -(2**63) + 1},
        names={"list": {"s": ["é"], "val_type": "VT_LIST_STRING"}},
        nothing=None,
    )
    weights, node = read(json.dumps(document), "om-json").ops.first.nodes
    assert weights.weights is None
    assert str(weights.output_desc(0)) == "2x3xf16"
    assert node.input(0) is weights.results[0]
    found = [node.get(key) for key in ("text", "small", "endless", "large", "names")]
    assert found == ["abcd", 0.5, math.inf, -(2**63) + 1, ("é",)]
    assert str(node.attributes["nothing"]) == "#ge.empty<value>"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (json.dumps(model())[:-9], "in:1:.* it is cut"),
        ('{"hidden_size": 768}', 'no "graph"'),
        ("[1]", 'no "graph"'),
        ('{"graph": [], "name": "m", "graph": []}', '"graph" is given twice'),
        ('{"graph": [{"colour": 1}]}', 'GraphDef has no field "colour"'),
        ('{"graph": {"name": "g"}}', '"graph" of ModelDef cannot hold'),
        ('{"graph": [7]}', '"graph" of ModelDef cannot hold'),
        (json.dumps(model(k={"i": "one"})), '"i" of AttrDef cannot hold "one"'),
        (json.dumps(model(k={"i": 2**63})), '"i" of AttrDef cannot hold'),
        ('{"graph": ' + "[" * 10**5, "cannot be read"),
        ('graph {\n  name: "g"\n}', "-f ge-proto"),
    ],
    ids=lambda text: text[-24:],
)
def test_other_json_is_refused_with_the_cause(text, problem):
    with pytest.raises(GeError, match=problem):
        read(text, "om-json")
