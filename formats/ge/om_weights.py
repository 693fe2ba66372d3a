"""Fills an `.om`'s constants from the partition that holds their data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import cast

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.formats.ge.om_container import Span


class WeightPartition:
    def __init__(self, span: Span) -> None:
        self._span = span
        self._unread = span.size
        self._known: dict[Span, bytes] = {}

    def read(self, offset: int, size: int) -> bytes:
        """Equal constants may share their bytes, but no more is read than there is."""
        span = self._span.part(offset, size, "its weight")
        if span not in self._known:
            self._unread -= size
            if self._unread < 0:
                raise GeError("its weight overlaps others in the weights' partition")
            self._known[span] = span.read()
        return self._known[span]


def attach_weights(
    graph: ge.Graph,
    partition: WeightPartition | None,
    by_graph: Mapping[str, WeightPartition | None],
) -> None:
    """A subgraph that is also a model of its own has its weights with that model."""
    partition = by_graph.get(graph.graph_name, partition)
    for node in graph.nodes:
        if partition is not None and isinstance(node, ge.Const):
            _fill(node, partition)
        for subgraph in node.subgraphs:
            attach_weights(subgraph, partition, by_graph)


def _fill(node: ge.Const, partition: WeightPartition) -> None:
    value = node.attributes.get("value")
    if not isinstance(value, ge.Weights) or not value.is_stripped:
        return
    details = value.desc.details.data
    offset, size = (
        cast(int, ge.to_python(details[key])) if key in details else 0
        for key in ("data_offset", "weight_size")
    )
    if size:
        try:
            data = partition.read(offset, size)
        except GeError as error:
            raise GeError(str(error), node) from error
        node.attributes["value"] = ge.Weights.from_bytes(value.desc, data)
