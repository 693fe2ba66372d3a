"""Takes copies out of a graph, or some of the values out of a copy of several."""

from collections.abc import Collection

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.memory.needs import source_of
from xdsl_ge.dialects import ge
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter


def remove_copies(rewriter: GraphRewriter, outputs: Collection[OpResult]) -> None:
    """Whoever read one of these outputs reads its source. None has control edges."""
    sources: dict[SSAValue, SSAValue] = {
        output: source_of(output) for output in outputs
    }
    for output in outputs:
        # Going straight to the start of a chain of copies moves each edge only once.
        chain: list[SSAValue] = [output]
        while (source := sources[chain[-1]]) in sources:
            chain.append(source)
        sources.update(dict.fromkeys(chain, source))
        rewriter.replace_uses(output, source)
    for copy in dict.fromkeys(map(ge.producer, outputs)):
        if kept := [output for output in copy.outputs if output not in sources]:
            _narrow(rewriter, copy, kept)
        else:
            rewriter.erase(copy)


def _narrow(rewriter: GraphRewriter, copy: ge.Node, kept: list[OpResult]) -> None:
    """Puts a copy of just these values in the place of one of more."""
    narrow = rewriter.clone(
        copy,
        [copy.input(output.index) for output in kept],
        [copy.output_desc(output.index) for output in kept],
        input_descs=[copy.input_desc(output.index) for output in kept],
    )
    # `replace` would keep the order that the dropped inputs gave, which none needs.
    for old, new in zip(kept, narrow.outputs, strict=True):
        new.name_hint = old.name_hint
        rewriter.replace_uses(old, new)
    narrow.node_name = copy.node_name
    rewriter.erase(copy)
