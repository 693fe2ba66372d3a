"""
What `--check-passes` says of single rewrites. In each graph, `[[old|new]]` marks what
the pass changes.
"""

import re
from dataclasses import dataclass

import numpy as np
import pytest
from small_graphs import graph
from xdsl.passes import ModulePass

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.marks import HAS_NAMED_OUTPUTS
from xdsl_ge.tools import api

TYPES = {
    "V": "tensor<64xf32>",
    "H": "tensor<64xf16>",
    "N": "tensor<64xi32>",
    "M": "tensor<64xi1>",
    "S": "tensor<f32>",
    "L": "tensor<?xf32>",
    "Q": "tensor<4x4xf32>",
    "ROWS": "tensor<8x3xf32>",
    "COLUMN": "tensor<8x1xf32>",
    "ONE": "tensor<1xi32>",
    "D": "tensor<?x?xf32>",
    "PLAIN": "tensor<1x3x2x2xf16, #ge.layout<NCHW>>",
    "BLOCKED": "tensor<1x1x2x2x16xf16, #ge.layout<NC1HWC0 from NCHW [1, 3, 2, 2]>>",
    "IMAGE": "tensor<1x4x6x6xf32, #ge.layout<NCHW>>",
    "FILTER": "tensor<4x4x1x1xf32, #ge.layout<NCHW>>",
}


def with_named_outputs(nodes):
    module = graph(nodes)
    module.body.block.first_op.attributes[HAS_NAMED_OUTPUTS] = ge.to_attribute(True)
    return module


@dataclass(frozen=True)
class Become(ModulePass):
    name = "become"
    text: str
    changes_rounding: bool = False
    changes_types: bool = False
    conversions: str | None = None

    def apply(self, ctx, op):
        op.body.block.erase_op(op.body.block.first_op)
        block = with_named_outputs(self.text).body.block
        op.body.block.add_op(block.detach_op(block.first_op))


def verdict(nodes, **declared):
    nodes = re.sub(rf"\b({'|'.join(TYPES)})\b", lambda m: TYPES[m[0]], nodes)
    if not re.search(r"ge.NetOutput\((\[\[)?%y", nodes):
        nodes += "\n ge.NetOutput(%y)"
    old, new = (re.sub(r"(?s)\[\[([^|]*)\|(.*?)\]\]", s, nodes) for s in (r"\1", r"\2"))
    report = api.check_passes(with_named_outputs(old), [Become(new, **declared)])
    return ": ".join(filter(None, report.passes["become"][1:]))


def with_constant(type, value, rest):
    element = re.search(r"[fi]\d+", TYPES.get(type, "i32"))[0]
    return (
        f"%x = ge.Data() -> {type}\n %c = const({value}) -> tensor<{element}>\n {rest}"
    )


def hex_of(array):
    return f'"0x{np.asarray(array, np.float32).tobytes().hex()}"'


def batch_norm(epsilon):
    """A convolution and a batch norm, which is folded with this epsilon."""
    rng = np.random.default_rng(0)
    weights, (scale, offset, mean) = rng.normal(size=(4, 4)), rng.normal(size=(3, 4))
    variance = np.array([0.002, 0.5, 1, 30])
    factor = scale / np.sqrt(variance + epsilon)
    convolution = "{strides = [1, 1, 1, 1], pads = [0, 0, 0, 0]} -> IMAGE"
    return f"""%x = ge.Data() -> IMAGE
      %w = const([[{hex_of(weights)}|{hex_of(weights * factor[:, None])}]]) -> FILTER
      %b = const([[{hex_of(offset)}|{hex_of(offset - mean * factor)}]]) -> tensor<4xf32>
      [[%s = const({hex_of(scale)}) -> tensor<4xf32>
      %m = const({hex_of(mean)}) -> tensor<4xf32>
      %v = const({hex_of(variance)}) -> tensor<4xf32>
      %c = ge.Conv2D(%x, %w) {convolution}
      %n = ge.BNInfer(%c, %s, %b, %m, %v) {{epsilon = 1.0e-3}} -> IMAGE
      |%n = ge.Conv2D(%x, %w, %b) {convolution}]]
      %y = ge.Relu(%n) -> IMAGE""".replace(
        ") -> FILTER", ") -> tensor<4x4x1x1xf32,#ge.layout<NCHW>>"
    )


def inlined_if(op):
    return f"""%x = ge.Data() -> F
      [[%p = const(true) -> B
      %y = ge.If(%p, %x) -> F {{
        ge.graph "t" {{ %a = arg(1) -> F  %r = ge.Neg(%a) -> F  ge.NetOutput(%r) }}
        ge.graph "e" {{ %a = arg(1) -> F  %r = ge.Abs(%a) -> F  ge.NetOutput(%r) }}
      }}|%y = ge.{op}(%x) -> F]]"""


def sum_of_three(type, rest):
    return f"""%a = ge.Data() -> {type}  %b = ge.Data() -> {type}
      %c = ge.Data() -> {type}
      %s = ge.Add([[%a|%c]], %b) -> {type}
      %t = ge.Add(%s, [[%c|%a]]) -> {type}
      {rest}"""


def lookup(change):
    """An index that must stay within a table of two rows, beside a free integer."""
    return f"""%i = ge.Data() -> N  %x = ge.Data() -> N
      %table = const([5, 7]) -> tensor<2xi32>
      %axis = const(0) -> I
      %g = ge.GatherV2(%table, %i, %axis) -> N
      %y = ge.{change}(%x, %g) -> N"""


def softmax(old, new):
    """Each is `naive`, `stable` or `fused`."""
    naive = """%e = ge.Exp(%d) -> ROWS
      %sum = ge.ReduceSumD(%e) {axes = [1], keep_dims = true} -> COLUMN
      %y = ge.RealDiv(%e, %sum) -> ROWS"""
    forms = {
        "naive": naive.replace("%d", "%x"),
        "stable": """%top = ge.ReduceMaxD(%x) {axes = [1], keep_dims = true} -> COLUMN
          %d = ge.Sub(%x, %top) -> ROWS """
        + naive,
        "fused": "%y = ge.SoftmaxV2(%x) {axes = [1]} -> ROWS",
    }
    return f"%x = ge.Data() -> ROWS [[{forms[old]}|{forms[new]}]]"


def rms_norm(epsilon, ending):
    return f"""%x = ge.Data() -> V  %s = ge.Square(%x) -> V
      %m = ge.ReduceMeanD(%s) {{axes = [0]}} -> S
      %e = const({epsilon}) -> S  %a = ge.Add(%m, %e) -> S
      {ending}"""


def first_rows(type, end):
    """The pass drops a slice of the first dimension."""
    return f"""%x = ge.Data() -> {type}
      %b = const(0) -> ONE  %e = const({end}) -> ONE  %s = const(1) -> ONE
      %c = ge.StridedSlice(%x, %b, %e, %s) -> {type}
      %y = ge.Relu([[%c|%x]]) -> {type}"""


def gemm(product, attributes):
    return f"""%a = ge.Data() -> Q  %b = ge.Data() -> Q  %c = ge.Data() -> Q
      [[%m = ge.{product} -> Q  %y = ge.Add(%m, %c) -> Q
      |%one = const(1.0) -> S
      %y = ge.GEMM(%a, %b, %c, %one, %one) {attributes} -> Q]]"""


def guarded_constant(merged):
    """Only a control edge ties the Add to the true side."""
    return f"""%x = ge.Data() -> F  %p = ge.Data() -> B
      %f, %t = ge.Switch(%x, %p) -> (F, F)
      %i, %go = ge.Identity(%t) -> (F, !ge.control)
      %c = ge.Const() [[after(%go)|]] {{value = dense<1.0> : F}} -> F
      %a = ge.Add(%x, %c) -> F  %r = ge.Relu(%f) -> F
      %k = ge.Merge({merged}) -> F  %y = ge.Abs(%k) -> F"""


def two_draws(op, rest):
    return f"""%n = const(64) -> ONE
      %a = ge.{op}(%n) -> V  %b = ge.{op}(%n) -> V  {rest}"""


X, XW = "%x = ge.Data() -> V ", "%x = ge.Data() -> V  %w = ge.Data() -> V "
STATE = "%x = ge.Data() -> F  %v = ge.Variable() -> F "
MERGED_DRAWS = "%y = ge.Sub(%a, [[%b|%a]]) -> V"

# By kind: arithmetic, shapes, order, memory, and nodes that cannot be compiled.
WRONG = {
    "a softmax that overflows": softmax("stable", "naive"),
    "a softmax taken apart": softmax("fused", "naive"),
    "a fault beside an overflow": with_constant(
        "V",
        -5000.0,
        """%e = ge.Exp(%x) -> V  %m = ge.Maximum(%x, %c) -> V
        %y = ge.Add(%e, [[%m|%x]]) -> V""",
    ),
    "a norm without its epsilon": rms_norm(
        "1.0e-12", "%r = ge.Rsqrt([[%a|%m]]) -> S  %y = ge.Mul(%x, %r) -> V"
    ),
    "a norm with another epsilon": rms_norm(
        "[[1.0e-7|1.0e-8]]", "%r = ge.Rsqrt(%a) -> S  %y = ge.Mul(%x, %r) -> V"
    ),
    "an epsilon that only zeros need": rms_norm(
        "1.0e-30", "%r = ge.Rsqrt([[%a|%m]]) -> S  %y = ge.Mul(%x, %r) -> V"
    ),
    "an epsilon that only a row of padding needs": """%x = ge.Data() -> tensor<2x32xf32>
      %s = ge.Square(%x) -> tensor<2x32xf32>  %m = ge.ReduceSumD(%s) {axes = [1]} -> F
      %all = ge.ReduceSumD(%m) {axes = [0]} -> S  %any = ge.Sign(%all) -> S
      %e = ge.Muls(%any) {value = 1.0e-30} -> S  %a = ge.Add(%m, %e) -> F
      %y = ge.Log([[%a|%m]]) -> F""",
    "a logarithm without its epsilon": with_constant(
        "V",
        "1.0e-7",
        "%r = ge.Relu(%x) -> V  %a = ge.Add(%r, %c) -> V  %y = ge.Log([[%a|%r]]) -> V",
    ),
    "a logarithm given an epsilon": with_constant(
        "V",
        "1.0e-30",
        "%r = ge.Abs(%x) -> V  %a = ge.Add(%r, %c) -> V  %y = ge.Log([[%r|%a]]) -> V",
    ),
    "a root's square dropped": X
    + "%r = ge.Sqrt(%x) -> V  %s = ge.Square(%r) -> V  %y = ge.Neg([[%s|%x]]) -> V",
    "a transpose lost in GEMM": gemm("MatMul(%a, %b) {transpose_x2 = true}", ""),
    "an adjoint lost in GEMM": gemm("BatchMatMulV2(%a, %b) {adj_x2 = true}", ""),
    "a Constant taken for zero": X
    + """%c = ge.Constant() {value = dense<5.0> : S} -> S
      %a = ge.Add(%x, %c) -> V  %y = ge.Neg([[%a|%x]]) -> V""",
    "a slice dropped": first_rows("L", 16),
    "a long slice dropped": first_rows("L", 5000),
    "a slice of a matrix dropped": first_rows("D", 700),
    "a slice within a shape range dropped": first_rows("L", 16).replace(
        "Data() -> L", "Data() -> (L {shape_range = [ [1, 100] ]})"
    ),
    "a size of one squeezed": """%x = ge.Data() -> D
      %s = ge.Squeeze(%x) -> tensor<*xf32>  %y = ge.Rank([[%s|%x]]) -> I""",
    "one input's size for another's": """%x = ge.Data() -> L  %w = ge.Data() -> L
      %y = ge.Size([[%x|%w]]) -> I""",
    "a broadcast dropped": """%x = ge.Data() -> L  %w = ge.Data() -> L
      %s = ge.Shape(%w) -> ONE  %b = ge.BroadcastTo(%x, %s) -> L
      %y = ge.Neg([[%b|%x]]) -> L""",
    "factors swapped": """%a = ge.Data() -> Q  %b = ge.Data() -> Q
      %y = ge.MatMul([[%a, %b|%b, %a]]) -> Q""",
    "parts swapped": XW
    + "%y = ge.ConcatD([[%x, %w|%w, %x]]) {concat_dim = 0} -> tensor<128xf32>",
    "a read moved behind a write": STATE
    + """[[%y, %go = ge.Neg(%v) -> (F, !ge.control)
      %s = ge.Assign(%v, %x) after(%go) -> F
      |%s, %go = ge.Assign(%v, %x) -> (F, !ge.control)
      %y = ge.Neg(%v) after(%go) -> F]]""",
    "a write that no longer waits": STATE
    + """%y, %go = ge.Neg(%v) -> (F, !ge.control)
      %s = ge.Assign(%v, %x) [[after(%go)|]] -> F""",
    "a branch that always runs": guarded_constant("%r, %a"),
    "a branch that always runs, first": guarded_constant("%a, %r"),
    "one draw for two": two_draws("RandomUniform", MERGED_DRAWS),
    "one draw for two, without a kernel": two_draws("TruncatedNormal", MERGED_DRAWS),
    "one new draw for two": """%n = const(64) -> ONE
      [[%a = ge.TruncatedNormal(%n) -> V  %b|%z]] = ge.TruncatedNormal(%n) -> V
      %y = ge.Sub([[%a, %b|%z, %z]]) -> V""",
    "an input handed out without a copy": X
    + "[[%y = ge.Identity(%x) -> V|]] ge.NetOutput([[%y|%x]])",
    "a constant handed out without a copy": "%c = const(1.0) -> V "
    + "[[%y = ge.Identity(%c) -> V|]] ge.NetOutput([[%y|%c]])",
    "a moving buffer at a fixed address": X
    + """%c = ge.Identity(%x) -> V  %m = ge.StreamMerge([[%c|%x]]) -> V
      %y = ge.Neg(%m) -> V""",
    "an op short of inputs": X + "%y = ge.[[Relu|Op<GEMM>]](%x) -> V",
    "an op without a class short of inputs": X
    + "%y = ge.[[Relu|Op<FastGeluGrad>]](%x) -> V",
    "a misspelt type": X + "%y = ge.[[Relu|Op<Rellu>]](%x) -> V",
    "an attribute of the wrong kind": X
    + '%y = ge.LeakyRelu(%x) {negative_slope = [[0.5|"half"]]} -> V',
    "> as >=": with_constant("V", 0.0, "%y = ge.Greater[[|Equal]](%x, %c) -> M"),
    "> as >= on a scalar": with_constant(
        "S", 37.25, "%y = ge.Greater[[|Equal]](%x, %c) -> B"
    ),
    "< as <= behind a product": with_constant(
        "V", 1.0, "%a = ge.Square(%x) -> V  %y = ge.Less[[|Equal]](%a, %c) -> M"
    ),
    "> as >= between inputs": """%a = ge.Data() -> V  %b = ge.Data() -> V
      %y = ge.Greater[[|Equal]](%a, %b) -> M""",
    "floor as truncation": with_constant("N", 2, "%y = ge.[[Floor|]]Div(%x, %c) -> N"),
    "modulo's sign": with_constant("N", 3, "%y = ge.[[Floor|]]Mod(%x, %c) -> N"),
    "a dropped narrowing": """%x = ge.Data() -> N
      %a = ge.Cast(%x) -> tensor<64xi16>  %b = ge.Cast(%a) -> N
      %y = ge.Neg([[%b|%x]]) -> N""",
    "a dropped narrowing of 64 bits": """%x = ge.Data() -> tensor<8xi64>
      %a = ge.Cast(%x) -> tensor<8xi32>  %b = ge.Cast(%a) -> tensor<8xi64>
      %y = ge.Neg([[%b|%x]]) -> tensor<8xi64>""",
    "a dropped Abs of integers": """%x = ge.Data() -> N  %a = ge.Abs(%x) -> N
      %y = ge.Neg([[%a|%x]]) -> N""",
    "a dropped far limit": with_constant(
        "V", 5000.0, "%a = ge.Minimum(%x, %c) -> V  %y = ge.Neg([[%a|%x]]) -> V"
    ),
    "Relu6 as Relu": "%x = ge.Data() -> V  %y = ge.Relu[[6|]](%x) -> V",
    "rounding halves up": with_constant(
        "V",
        0.5,
        "[[%y = ge.Round(%x)|%a = ge.Add(%x, %c) -> V  %y = ge.Floor(%a)]] -> V",
    ),
    "a sign beside a mask": """%x = ge.Data() -> tensor<3xf32>
      %mask = const([0.0, -1.0e9, -1.0e9]) -> tensor<3xf32>
      %a = ge.Neg(%x) -> tensor<3xf32>
      %y = ge.Add([[%a|%x]], %mask) -> tensor<3xf32>""",
    "a constant a little off": with_constant(
        "V", "[[3.1416|3.14]]", "%y = ge.Mul(%x, %c) -> V"
    ),
    "a constant a little off before a power": with_constant(
        "V",
        "[[-1.0|-1.02]]",
        """%two = const(2.0) -> S
        %a = ge.Exp(%x) -> V  %b = ge.Mul(%a, %c) -> V  %y = ge.Pow(%b, %two) -> V""",
    ),
    "float16 unasked": """%x = ge.Data() -> V
      [[%y = ge.Square(%x)|%h = ge.Cast(%x) -> H  %s = ge.Square(%h) -> H
      %y = ge.Cast(%s)]] -> V""",
    "a dynamic size as fixed": """%x = ge.Data() -> D
      %s = [[ge.Shape(%x)|const(2)]] -> tensor<2xi32>
      %y = ge.Neg(%s) -> tensor<2xi32>""",
    "two dynamic sizes as one": """%x = ge.Data() -> D
      %s = ge.Shape(%x) -> tensor<2xi32>
      %i = const([[0|1]]) -> I
      %axis = const(0) -> I
      %y = ge.GatherV2(%s, %i, %axis) -> I""",
    "a descriptor narrowed too far": """%x = ge.Data() -> D
      %a = ge.Neg(%x) -> [[D|tensor<2x?xf32>]]  %y = ge.Abs(%a) -> D""",
    "an input narrowed": """%x = ge.Data() -> [[D|tensor<2x2xf32>]]
      %y = ge.Abs(%x) -> D""",
    "a lost origin": """%x = ge.Data() -> PLAIN
      %t = ge.TransData(%x) {src_format = "NCHW", dst_format = "NC1HWC0"} -> BLOCKED
      ge.NetOutput(%t)
        : (BLOCKED [[|as tensor<1x1x2x2x16xf16, #ge.layout<NC1HWC0>>]]) -> ()
      """.replace("%t", "%y"),
    "a lost output name": """%x = ge.Data() -> F  %y = ge.Neg(%x) -> F
      ge.NetOutput(%y) : (F [[{_origin_output_tensor_name = "logits"}|]]) -> ()""",
    "a dead output made live": """%p = ge.Data() -> B  %x = ge.Data() -> F
      %no, %yes = ge.Switch(%x, %p) -> (F, F)
      %y = ge.Neg([[%yes|%x]]) -> F""",
    "the wrong branch inlined": inlined_if("Abs"),
    "a batch norm without its epsilon": batch_norm(0),
    "a fault beside an index": lookup("[[Floor|]]Div"),
    "a fault behind a mask of integers": """%m = ge.Data() -> N  %x = ge.Data() -> V
      %f = ge.Cast(%m) -> V
      %huge = const(3.0e38) -> S
      %bias = ge.Mul(%f, %huge) -> V  %zero = ge.Sub(%bias, %bias) -> V
      %sum = ge.ReduceSumD(%zero) {axes = [0]} -> S
      %y = ge.[[Add|Mul]](%x, %sum) -> V""",
    "a lost write to the caller's cache": """%cache = ge.RefData() -> F
      %x = ge.Data() -> F  [[%set = ge.Assign(%cache, %x) -> F|]]
      %y = ge.Neg(%x) -> F""",
}

RIGHT = {
    "a naive softmax fused": softmax("naive", "fused"),
    "a naive softmax made stable": softmax("naive", "stable"),
    "a stable softmax fused": softmax("stable", "fused"),
    "a logarithm of a softmax fused": """%x = ge.Data() -> ROWS
      [[%s = ge.SoftmaxV2(%x) {axes = [1]} -> ROWS  %y = ge.Log(%s)
      |%y = ge.LogSoftmaxV2(%x) {axes = [1]}]] -> ROWS""",
    "a softplus fused": X
    + "[[%e = ge.Exp(%x) -> V  %y = ge.Log1p(%e)|%y = ge.Softplus(%x)]] -> V",
    "a sigmoid fused": with_constant(
        "V",
        1.0,
        """[[%n = ge.Neg(%x) -> V  %e = ge.Exp(%n) -> V  %s = ge.Add(%e, %c) -> V
        %y = ge.Reciprocal(%s)|%y = ge.Sigmoid(%x)]] -> V""",
    ),
    "a norm by division": rms_norm(
        "1.0e-6",
        """[[%r = ge.Rsqrt(%a) -> S  %y = ge.Mul(%x, %r)
        |%r = ge.Sqrt(%a) -> S  %y = ge.RealDiv(%x, %r)]] -> V""",
    ),
    "a difference as a sum": XW
    + "[[%y = ge.Sub(%x, %w)|%n = ge.Neg(%w) -> V  %y = ge.Add(%x, %n)]] -> V",
    "a product and a sum as GEMM": gemm(
        "MatMul(%a, %b) {transpose_x2 = true}", "{transpose_b = true}"
    ),
    "a slice to the end dropped": first_rows("L", 2**31 - 1),
    "Relu moved before a concat": """%x = ge.Data() -> L  %w = ge.Data() -> L
      [[%c = ge.ConcatD(%x, %w) {concat_dim = 0} -> L  %y = ge.Relu(%c)
      |%a = ge.Relu(%x) -> L  %b = ge.Relu(%w) -> L
      %y = ge.ConcatD(%a, %b) {concat_dim = 0}]] -> L""",
    "one draw removed and the other renamed": """%n = const(64) -> ONE
      [[%a = ge.RandomUniform(%n) -> V  %b|%z]] = ge.RandomUniform(%n) -> V
      %y = ge.Neg([[%b|%z]]) -> V""",
    "two draws of one seed merged": two_draws("RandomUniform", MERGED_DRAWS).replace(
        "(%n)", "(%n) {seed = 7}"
    ),
    "a faulty node renamed": X
    + "%[[a|b]] = ge.Op<FastGeluGrad>(%x) -> V  %y = ge.Neg(%[[a|b]]) -> V",
    "a float32 sum regrouped": sum_of_three("V", "%y = ge.Neg(%t) -> V"),
    "a float16 sum behind a Cast": sum_of_three("H", "%y = ge.Cast(%t) -> V"),
    "a sum behind a narrowing": sum_of_three(
        "tensor<20000xf32>", "%y = ge.Cast(%t) -> tensor<20000xf16>"
    ),
    "a sum behind a step": sum_of_three(
        "tensor<2000xf16>", "%y = ge.Floor(%t) -> tensor<2000xf16>"
    ),
    "a sum behind a comparison": sum_of_three(
        "tensor<2000xf16>", "%y = ge.Less(%t, %a) -> tensor<2000xi1>"
    ),
    "a division as a product": with_constant(
        "V", "[[3.0|0.33333334]]", "%y = ge.[[RealDiv|Mul]](%x, %c) -> V"
    ),
    "a batch norm folded": batch_norm(1e-3),
    "a branch inlined": inlined_if("Neg"),
    "a static Shape folded": """%x = ge.Data() -> tensor<4x4xf32>
      %s = [[ge.Shape(%x)|const(4)]] -> tensor<2xi32>
      %y = ge.Neg(%s) -> tensor<2xi32>""",
    "shapes narrowed": """%x = ge.Data() -> tensor<?x3xf32>
      %a = ge.Neg(%x) -> [[tensor<*xf32>|tensor<?x3xf32>]]
      %y = ge.Abs(%a) -> [[D|tensor<?x3xf32>]]""",
    "axes named": """%x = ge.Data() -> PLAIN
      %y = ge.Neg(%x) -> [[tensor<1x3x2x2xf16>|PLAIN]]""",
    "shapes inferred": "%x = ge.Data() -> V  %y = ge.Neg(%x) -> [[S|V]]",
    "an index left in range": lookup("Add[[|V2]]"),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_rewrite_is_rejected(name):
    found = verdict(WRONG[name])
    assert found.startswith("rejected")
    assert "invalid" not in found


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_rewrite_is_accepted(name):
    assert verdict(RIGHT[name]) == "accepted"


def test_a_new_constant_is_not_blamed():
    nodes = X + "[[|%two = const(2.0) -> S]]  %y = ge.Mul(%x, [[%x|%two]]) -> V"
    assert verdict(nodes).endswith('the first to differ is node "y"')
    nodes = (
        X
        + """[[%y = ge.Square(%x)|%two = const(2.0) -> S
      %z = ge.Mul(%x, %two) -> V  %y = ge.Abs(%z)]] -> V"""
    )
    assert verdict(nodes).endswith('the first to differ is node "y"')
    nodes = (
        X
        + """[[%s = ge.Square(%x)|%two = const(2.0) -> S
      %z = ge.Mul(%x, %two)]] -> V  %y = ge.Abs([[%s|%z]]) -> V"""
    )
    assert verdict(nodes).endswith('the first to differ is node "z"')


def test_a_change_that_only_leads_to_nan_gets_no_verdict():
    nodes = """%x = ge.Data() -> V  %c = const(-1.0) -> S  %n = ge.Sqrt(%c) -> S
      %y = ge.[[Add|Mul]](%x, %n) -> V"""
    assert "always NaN" in verdict(nodes)


def test_rounding_ahead_of_an_unknown_op_gets_no_verdict():
    assert "no verdict" in verdict(sum_of_three("V", "%y = ge.Op<Unknown>(%t) -> V"))


def test_a_result_that_is_all_rounding_gets_no_verdict():
    rest = "%a = ge.Add(%x, %c) -> V  %b = ge.Sub(%a, %c) -> V"
    nodes = with_constant("V", "1.0e9", f"{rest}  %y = ge.Neg([[%b|%x]]) -> V")
    assert "rounding alone decides most of output_0" in verdict(nodes)


def test_no_verdict_either_if_only_the_original_is_all_rounding():
    rest = """[[%a = ge.Mul(%x, %c) -> S  %b = ge.Mul(%c, %x) -> S
      %zero = ge.Sub(%a, %b) -> S  %y = ge.Add(%x, %zero)
      |%y = ge.Mul(%x, %c)]] -> S"""
    nodes = with_constant("S", "[[1.0e9|1.0000001]]", rest)
    assert "rounding alone decides most of output_0" in verdict(nodes)


def test_a_pass_may_say_that_it_changes_rounding():
    nodes = """%x = ge.Data() -> V  %s = ge.Tanh(%x) -> V
      [[%h = ge.Cast(%s) -> H  %b = ge.Cast(%h) -> V|]]  %y = ge.Neg([[%b|%s]]) -> V"""
    assert verdict(nodes).startswith("rejected")
    assert verdict(nodes, changes_rounding=True) == "accepted"
    assert verdict(batch_norm(0), changes_rounding=True).startswith("rejected")


def test_a_narrower_type_may_overflow_into_an_op_that_refuses_nan():
    nodes = """%x = ge.Data() -> V  %k = const(64) -> I
      %h = ge.Cast(%x) -> [[V|H]]  %zero = ge.Sub(%h, %h) -> [[V|H]]
      %w = ge.Cast(%zero) -> V  %y, %i = ge.TopKV2(%w, %k) -> (V, N)"""
    assert "cannot run: NaN" in verdict(nodes)
    assert not verdict(nodes, changes_types=True).startswith("rejected")


def test_a_narrower_type_may_overflow_into_another_branch():
    nodes = """%x = ge.Data() -> V  %h = ge.Cast(%x) -> [[V|H]]
      %zero = ge.Muls(%h) {value = 0.0} -> [[V|H]]  %w = ge.Cast(%zero) -> V
      %sum = ge.ReduceSumD(%w) {axes = [0]} -> S  %one = const(1.0) -> S
      %p = ge.Less(%sum, %one) -> B  %f, %y = ge.Switch(%x, %p) -> (V, V)"""
    assert "is dead" in verdict(nodes)
    assert verdict(nodes, changes_types=True) == "accepted"


def test_an_op_that_only_moves_elements_rounds_what_it_reads_as_float16():
    nodes = """%x = ge.Data() -> V
      %y = ge.ConcatD(%x) {concat_dim = 0} : (V [[|as H]]) -> [[V|H]]
      ge.NetOutput(%y) : ([[V|H as V]]) -> ()"""
    assert verdict(nodes, changes_types=True, conversions="deferred") == "accepted"


def test_an_edge_that_reads_blocks_with_another_origin_may_be_converted():
    two = TYPES["BLOCKED"].replace("[1, 3,", "[1, 2,").replace("f16", "f32")
    wide = TYPES["BLOCKED"].replace("f16", "f32")
    nodes = f"""%x = ge.Data() -> {wide}
      %n = ge.Neg(%x) : ({wide} [[|as BLOCKED]]) -> [[{wide}|BLOCKED]]
      %y = ge.Abs(%n) : ([[{wide}|BLOCKED]] as {two}) -> {two}"""
    assert verdict(nodes, changes_types=True, conversions="deferred") == "accepted"


def test_a_pass_may_say_that_it_changes_types():
    nodes = WRONG["float16 unasked"]
    assert verdict(nodes, changes_types=True) == "accepted"
    overflows = nodes.replace("ge.Data()", "const(1.0e5)")
    assert "no verdict" in verdict(overflows, changes_types=True)
    retyped = "%x = ge.Data() -> V  %y = ge.Cast(%x) -> [[V|H]]"
    assert verdict(retyped, changes_types=True).startswith("rejected")


def test_formats_may_be_assigned_before_their_conversions_are_inserted():
    plain = "%y = ge.Exp(%x) -> PLAIN  ge.NetOutput(%y)"
    assigned = """%y = ge.Exp(%x) : (PLAIN as BLOCKED) -> BLOCKED
      ge.NetOutput(%y) : (BLOCKED as PLAIN) -> ()"""
    there = '{src_format = "NCHW", dst_format = "NC1HWC0"}'
    back = '{src_format = "NC1HWC0", dst_format = "NCHW"}'
    ending = f"%y = ge.TransData(%e) {back} -> PLAIN  ge.NetOutput(%y)"
    inserted = f"%t = ge.TransData(%x) {there} -> BLOCKED  %e = ge.Exp(%t) -> BLOCKED"
    forgotten = "%e = ge.Exp(%x) : (PLAIN as BLOCKED) -> BLOCKED"

    def judge(old, new, conversions=None):
        return verdict(
            f"%x = ge.Data() -> PLAIN [[{old}|{new}]]", conversions=conversions
        )

    assert judge(plain, assigned, "deferred") == "accepted"
    assert judge(plain, assigned).startswith("rejected")
    assert judge(plain, assigned.replace("Exp", "Abs"), "deferred").startswith(
        "rejected"
    )
    assert judge(assigned, f"{inserted} {ending}", "inserted") == "accepted"
    assert judge(assigned, f"{forgotten} {ending}", "inserted").startswith("rejected")
