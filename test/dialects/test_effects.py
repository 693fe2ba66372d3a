"""What marks and port names say of a node's buffers, malformed ones included."""

import pytest
from edited_graphs import Edited
from xdsl.traits import is_side_effect_free

from xdsl_ge.dialects.ge.effects import effects_of, is_call, is_kernel
from xdsl_ge.dialects.ge.traits import must_stay

NAMES = '_input_name_key = ["a"], _output_name_key = ["a"], _output_name_value = [0]'
PARTS = "_output_reuse_input = true, _no_padding_continuous_output = true"


def node(text):
    return Edited(f'%x = ge.Data() -> F\n%y = ge.Op<Vendor> "y"{text}').y


@pytest.mark.parametrize(
    "text",
    [
        '(%x) -> (F {ref_var_src_var_name = ""})',
        "(%x) -> (F {ref_var_src_var_name = 1})",
        "(%x, none) -> (F {reuse_input = true, reuse_input_index = 1})",
        f"(%x) {{{NAMES}}} -> F",
        "(%x) {" + NAMES.replace('"a"', "7") + ", _input_name_value = [0]} -> F",
        "(%x) {_output_reuse_input = false, _no_padding_continuous_input = true} -> F",
        f'(%x) {{{NAMES}, _input_name_value = ["0"]}} -> F',
        f"(%x) {{{NAMES.replace('[0]', '[1]')}, _input_name_value = [0]}} -> F",
        "(%x) {_output_reuse_input = true} -> F",
        f"(none, %x) {{{PARTS}}} -> F",
    ],
)
def test_a_mark_that_names_nothing_leaves_a_plain_kernel(text):
    effects = effects_of(node(text))
    assert list(effects.fresh) == [0]
    assert not effects.has_declared_write
    assert not effects.slices


def test_a_mutable_input_is_clobbered_unless_an_output_lies_there():
    effects = effects_of(
        node("(%x, %x) {_input_mutable = true} -> (F {reuse_input = true})")
    )
    assert (effects.in_place, effects.clobbers) == ([(0, 0)], [1])


def test_a_node_of_any_type_is_a_call_if_it_holds_a_named_graph():
    call, kernel = (node(f'(%x) -> F {{ge.graph "{name}" {{}}}}') for name in ("f", ""))
    assert (is_call(call), is_kernel(call), effects_of(call).fresh) == (True, False, ())
    assert (is_call(kernel), is_kernel(kernel)) == (False, True)


def test_a_reference_op_must_stay():
    assert must_stay(node("(%x) {reference = true} -> F"))


def test_a_view_is_no_kernel():
    assert not is_kernel(Edited("%x = ge.Data() -> F\n%y = ge.Squeeze(%x) -> F").y)


def test_one_named_graph_makes_a_call():
    assert is_call(node('(%x) -> F {ge.graph "" {}\nge.graph "f" {}}'))


def test_a_node_without_outputs_joins_nothing():
    marks = PARTS.replace("continuous_output", "continuous_input")
    g = Edited(f'%x = ge.Data() -> F\nge.Op<Vendor> "y"(%x) {{{marks}}}')
    assert not effects_of(g.y).slices


def test_a_node_in_no_graph_is_judged_by_itself():
    (free := Edited("%x = ge.Data() -> F\n%y = ge.Neg(%x) -> F").y).detach()
    assert must_stay(free) is None
    assert is_side_effect_free(free)
