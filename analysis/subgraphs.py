"""How values cross the boundary of a subgraph."""

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.ops import PARENT_INDEX


def parent_input(data: ge.Data) -> ge.InputPort | None:
    """The input of the parent node that a Data reads, or None in a root graph."""
    if (holder := data.graph.holder) is None:
        return None
    if (index := data.parent_index) is None:
        raise GeError(f"a subgraph's Data needs the integer {PARENT_INDEX}", data)
    return ge.InputPort(holder, index)
