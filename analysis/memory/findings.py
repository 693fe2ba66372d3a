"""A memory conflict, as it is reported."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from xdsl.ir import SSAValue

from xdsl_ge.analysis.memory.chains import Chain
from xdsl_ge.dialects import ge


@dataclass(frozen=True, eq=False)
class Conflict:
    """A way in which a device run may go wrong, or a part that cannot be judged."""

    kind: str
    """overwritten, read-only, two homes, stale address, placement, or a warning's."""
    node: ge.Node | ge.Graph
    """What it is about. That is a graph only if a whole graph is unchecked."""
    finding: str
    """The kind, the other nodes, and the chain by which they share a buffer."""
    key: Hashable
    """Made of names, so that a conflict can be recognised after a pass."""
    cure: str | None = None
    """The pass that would cure it, if a copy can."""
    value: SSAValue | None = field(default=None, repr=False)
    """The value that is at risk. A warning has none."""
    advice: str = "no cure, since an assignment's target is never copied"
    """What to say in place of a cure."""

    @property
    def is_warning(self) -> bool:
        return self.kind in ("ambiguous", "unchecked")

    @property
    def message(self) -> str:
        if self.is_warning:
            return self.finding
        return f"{self.finding}; {f'cure: {self.cure}' if self.cure else self.advice}"


def make_conflict(
    kind: str,
    node: ge.Node | ge.Graph,
    what: str,
    *,
    about: ge.Node | None = None,
    chain: Chain | None = None,
    cure: str | None = None,
) -> Conflict:
    """`about` is the node by which to know it again, if that is not `node`."""
    finding = f"{kind}: {what}"
    if chain is not None and chain.aliases:
        finding += f"; one buffer because {chain}"
    key = kind, (about or node).describe()
    return Conflict(kind, node, finding, key, cure, chain and chain.first)
