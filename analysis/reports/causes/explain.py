"""Gives each conversion and copy of a model its cause."""

from __future__ import annotations

from functools import cache
from operator import attrgetter
from typing import Literal, NamedTuple

from xdsl_ge.analysis.memory.coalescing import needed_copies, reasons_to_keep
from xdsl_ge.analysis.memory.model import Memory
from xdsl_ge.analysis.moves import (
    Move,
    find_moves,
    is_inserted_conversion,
    is_reordering,
    main_type,
)
from xdsl_ge.analysis.naming import named
from xdsl_ge.analysis.reports.causes.atc_flags import AtcFlags
from xdsl_ge.analysis.reports.causes.neighbours import Neighbour, Neighbours, Reshaping
from xdsl_ge.analysis.reports.summary import summarize
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import quote
from xdsl_ge.dialects.ge.engines import engine_of, runs_on_aicpu
from xdsl_ge.dialects.ge.storage import BLOCKED_FORMATS, Blocking

CauseKind = Literal[
    "boundary",
    "neighbours",
    "reshape",
    "concatenation",
    "constant",
    "model",
    "needed copy",
    "needless",
    "unknown",
]


class Cause(NamedTuple):
    kind: CauseKind
    title: str
    """A few words, which nodes that are there for the same reason share."""
    explanation: str
    cure: str | None = None

    @staticmethod
    def unknown(why: str) -> Cause:
        return Cause("unknown", "cannot tell", f"cannot tell: {why}")


_DTYPE, _FORMAT = attrgetter("dtype"), attrgetter("format.spelling")
_PRECISIONS = {ge.DataType.FLOAT16, ge.DataType.FLOAT, ge.DataType.BF16}
_MAX_LISTED_PARTS = 8

_CONSTANT = Cause(
    "constant",
    "constants that are not folded yet",
    "it converts a constant",
    "constant folding does that once, while compiling",
)
_OWN_TRANSPOSE = Cause(
    "model", "the model's own transposes", "the model itself reorders these axes"
)
_OWN_CAST = Cause("model", "the model's own casts", "the model itself changes the type")
_NEEDLESS_COPY = Cause(
    "needless",
    "copies that prevent no conflict",
    "the memory model finds no conflict that it prevents",
    "ge-opt --pass elide-copies removes it",
)
_CLEAN_UP = "ge-opt --pass canonicalize removes it, if no value can change"


def explain_moves(root: ge.Graph) -> list[tuple[Move, Cause]]:
    """Those of a root graph and its subgraphs, the costliest first."""
    moves = find_moves(root.all_nodes())
    conversions = _ConversionCauses(root)
    copies = _copy_causes(root, [m.node for m in moves if m.kind == "copy"])
    return [
        (move, copies[move.node] if move.kind == "copy" else conversions.explain(move))
        for move in moves
    ]


def is_compiled(root: ge.Graph) -> bool:
    """Whether anything shows that types and formats were chosen for a chip."""
    return summarize(root).soc_version is not None or any(
        engine_of(node)
        or is_inserted_conversion(node)
        or any(ge.descriptor_of(value).is_reformatted for value in node.outputs)
        for node in root.all_nodes()
    )


def _copy_causes(root: ge.Graph, copies: list[ge.Node]) -> dict[ge.Node, Cause]:
    reasons = reasons_to_keep(root, zero_copy=True) if copies else {}
    # A copy that stays for another purpose may prevent a conflict too.
    kept = [o for o, why in reasons.items() if why and not ge.producer(o).absent_ports]
    if kept:
        reasons |= needed_copies(Memory(root), kept)
    causes: dict[ge.Node, Cause] = {}
    for copy in copies:
        if found := [reason for out in copy.outputs if (reason := reasons.get(out))]:
            text = "; ".join(dict.fromkeys(found))
            causes[copy] = Cause("needed copy", "copies that must stay", text)
        elif all(output in reasons for output in copy.outputs):
            causes[copy] = _NEEDLESS_COPY
        else:
            causes[copy] = Cause.unknown("the memory model does not judge this op")
    return causes


class _ConversionCauses:
    """For the conversions of one root graph, as it is now."""

    def __init__(self, root: ge.Graph) -> None:
        self._neighbours = cache(Neighbours)
        self._flags = AtcFlags(
            root, lambda at: self._neighbours(root, _DTYPE).source(*at)
        )
        self._unaligned = cache(_unaligned_concatenation)
        self._first_of_its_kind: dict[object, ge.Node] = {}

    def explain(self, move: Move) -> Cause:
        cause, node = self._cause(move), move.node
        if cause.kind in ("constant", "model", "needless", "unknown"):
            return cause
        key = node.input(0), move.reads[0].stored, move.writes[0].stored
        if (first := self._first_of_its_kind.setdefault(key, node)) is node:
            return cause
        merger = "ge-cse" if node.acts_as(ge.Cast) else "same-transdata-breadth-fusion"
        twin = f"it repeats {quote(first.node_name)}: try ge-opt --pass {merger}"
        cure = f"{cause.cure}. Also, {twin}" if cause.cure else twin
        return cause._replace(cure=cure)

    def _cause(self, move: Move) -> Cause:
        node = move.node
        if move.is_constant:
            return _CONSTANT
        if not move.reads or not move.writes:
            return Cause.unknown("it lacks an input or an output")
        read, written = move.reads[0], move.writes[0]
        is_cast = node.acts_as(ge.Cast)
        if is_reordering(node):
            return _OWN_TRANSPOSE
        if read.stored == written.stored:
            text = f"it reads and writes {read}"
            return Cause("needless", "conversions that change nothing", text, _CLEAN_UP)
        # Nearly all the casts that GE inserts only change the precision.
        is_precision = {read.dtype, written.dtype} <= _PRECISIONS
        if is_cast and not (is_precision or is_inserted_conversion(node)):
            return _OWN_CAST

        aspect = _DTYPE if is_cast else _FORMAT
        neighbours = self._neighbours(node.graph, aspect)
        source, reader = neighbours.source(node), neighbours.reader(node)
        if source is None or reader is None:
            problem = "nothing reads its result" if source else "it reads from a cycle"
            return Cause.unknown(problem)
        if not is_cast:
            for side, other_form in ((source, written), (reader, read)):
                if cause := self._obstacle(side, other_form, source, reader):
                    return cause
        gives, reads = aspect(source.desc), aspect(reader.desc)
        if _is_model_input(source.node):
            title = f"the model's input {quote(source.node.node_name)}"
            text = f"{title} is {gives}, and {named(reader.node)} reads {reads}"
            cure = self._flags.for_input(source.node, written, reader, is_cast)
            return Cause("boundary", title, text, cure)
        if isinstance(reader.node, ge.NetOutput) and not reader.node.graph.holder:
            giver = named(source.node)
            text = f"{giver} gives {gives}, and the model's output is {reads}"
            cure = self._flags.for_output(reader.port, read, is_cast)
            return Cause("boundary", "the model's outputs", text, cure)
        return _between(source, gives, reader, reads)

    def _obstacle(
        self, side: Neighbour, blocked: ge.Descriptor, *ends: Neighbour
    ) -> Cause | None:
        if isinstance(side.obstacle, Reshaping):
            return _reshape(side.obstacle, blocked.format, *ends)
        if side.obstacle is None or blocked.format.name not in BLOCKED_FORMATS:
            return None
        blocking = Blocking.of(blocked.format, blocked.dtype, blocked.shape)
        return self._unaligned(side.obstacle, blocking, blocked.origin_format)


def _reshape(
    reshaping: Reshaping, blocked: ge.Format, source: Neighbour, reader: Neighbour
) -> Cause | None:
    if blocked.is_plain:
        return None
    before, after, node = reshaping
    what = named(node) if node else "a reshape"
    text = (
        f"{what} turns {list(before)} into {list(after)}, which {blocked.name} does "
        f"not allow, between {named(source.node)} and {named(reader.node)}"
    )
    sizes = [[size for size in shape if size != 1] for shape in (before, after)]
    if _is_model_input(source.node):
        name = quote(source.node.node_name)
        cure = f"let the model take {name} as {list(after)}, so that atc's flags apply"
    elif sizes[0] == sizes[1] and len(before) != len(after):
        cure = "it only adds or drops axes of size 1: let the model keep one shape here"
    else:
        cure = None
    title = f"reshapes, which {blocked.name} does not allow"
    return Cause("reshape", title, text, cure)


def _unaligned_concatenation(
    concat: ge.Node, blocked: Blocking, origin: ge.Format
) -> Cause | None:
    """If it joins, along an axis that the format cuts up, parts of broken blocks."""
    whole = concat.output_desc(0)
    if not whole.format.is_plain:
        return None
    try:
        blocks = blocked.blocked_axes(len(whole.shape), origin)
    except ge.OpError:
        return None
    shapes = [concat.input_desc(port).shape for port, _ in concat.connected_inputs()]
    # This leaves out the input that gives the axis.
    shapes = [shape for shape in shapes if len(shape) == len(whole.shape)]
    for axis, block in blocks.items():
        parts = [shape[axis] for shape in shapes]
        if sum(parts) == whole.shape[axis] and any(part % block for part in parts):
            listed = [*map(str, parts[:_MAX_LISTED_PARTS])]
            listed += ["..."] * (len(parts) > _MAX_LISTED_PARTS)
            return Cause(
                "concatenation",
                f"the unaligned concatenation {quote(concat.node_name)}",
                f"{named(concat)} joins {' + '.join(listed)} on axis {axis}, which do "
                f"not fill the blocks of {block} that {blocked.name} has there",
                f"make each part a multiple of {block}, or try a newer atc",
            )
    return None


def _is_model_input(node: ge.Node) -> bool:
    return node.acts_as(ge.Data) and node.graph.holder is None


def _between(source: Neighbour, gives: str, reader: Neighbour, reads: str) -> Cause:
    def who(node: ge.Node) -> str:
        return named(node) + (" on the AICPU" if runs_on_aicpu(node) else "")

    text = f"{who(source.node)} gives {gives}, and {who(reader.node)} reads {reads}"
    if gives != reads:
        types = main_type(source.node), main_type(reader.node)
        title = f"{types[0]} gives {gives}, and {types[1]} reads {reads}"
        return Cause("neighbours", title, text)
    if source.is_converted_again or reader.is_converted_again:
        return Cause("needless", "conversions that undo each other", text, _CLEAN_UP)
    return Cause.unknown(f"its neighbours agree: {text}")
