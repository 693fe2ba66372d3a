"""Takes copies out of a graph, or some of the values out of a copy of several."""

from collections.abc import Collection

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.memory.groups import source_of
from xdsl_ge.dialects import ge
from xdsl_ge.transforms.edits import insert_before, remove_node, replace_value


def remove_copies(outputs: Collection[OpResult]) -> None:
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
        replace_value(output, source)
    for copy in dict.fromkeys(map(ge.producer, outputs)):
        if kept := [output for output in copy.outputs if output not in sources]:
            _narrow(copy, kept)
        remove_node(copy)


def _narrow(copy: ge.Node, kept: list[OpResult]) -> None:
    """Puts a copy of just these values in the place of one of more."""
    narrow = type(copy)(
        copy.node_name,
        [copy.input(output.index) for output in kept],
        [copy.output_desc(output.index) for output in kept],
        copy.attributes,
        input_descs=[copy.input_desc(output.index) for output in kept],
    )
    if "fields" in copy.properties:
        narrow.properties["fields"] = copy.properties["fields"]
    insert_before(narrow, copy)
    for old, new in zip(kept, narrow.outputs, strict=True):
        new.name_hint = old.name_hint
        replace_value(old, new)
