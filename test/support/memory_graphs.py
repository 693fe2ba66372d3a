"""Pieces of text for small graphs whose values share buffers."""

IN_PLACE = "(F {reuse_input = true})"
JOIN = "{_output_reuse_input = true, _no_padding_continuous_input = true}"
SPLIT = "{_output_reuse_input = true, _no_padding_continuous_output = true}"
ROW = "{continuous_input = true}"
EMPTY = "tensor<0xf32>"

SOURCES = """
%x = ge.Data() -> F
%p = ge.Data() -> B
%a = ge.Op<Draw>() -> F
%b = ge.Op<Draw>() -> F
"""

FRESH = '%new = ge.Op<Draw>() -> F\nge.NetOutput "end"(%new)'
"""A subgraph that writes its first result, and reads no argument."""


def call(inputs, body, result=""):
    return f'ge.PartitionedCall "call"({inputs}) {result} {{ge.graph "f" {{{body}}}}}\n'


def loop(inputs, body, results, cond="%go = const(false) -> B\nge.NetOutput(%go)"):
    graphs = f'ge.graph "cond" {{{cond}}} ge.graph "body" {{{body}}}'
    return f'ge.While "loop"({inputs}) -> {results} {{{graphs}}}\n'
