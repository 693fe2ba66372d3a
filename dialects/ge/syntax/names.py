"""SSA names, which come from node names, and names for nodes that have none."""

import re

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import OpResult

from xdsl_ge.dialects.ge.edges import is_control
from xdsl_ge.dialects.ge.node import Node

_NO_NAME = StringAttr("")
_MAX_LENGTH = 60
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_.]")


def default_names(node: Node) -> list[str]:
    """`x`, `x_out1` and so on for the outputs of node `x`, and `x_done` for control."""
    base = node.node_name.replace("/", ".")
    if len(base) > _MAX_LENGTH:
        # Scoped names differ at their ends.
        tail = base[-_MAX_LENGTH:]
        base = tail.partition(".")[2] or tail
    base = _NOT_IN_A_NAME.sub("_", base)
    if not base or base[0].isdigit():
        base = f"_{base}"
    return [base + _suffix(result) for result in node.results]


def _suffix(result: OpResult) -> str:
    if not result.index:
        return ""
    return "_done" if is_control(result) else f"_out{result.index}"


def remember_name(result: OpResult, name: str) -> None:
    """Keeps a name that the author chose."""
    # xDSL numbers equal hints `a`, `a_1`, and would clash with a hint that ends so.
    parts = name.split("_")
    while len(parts) > 1 and parts[-1].isdigit():
        parts.pop()
    hint = "_".join(parts)
    if hint and OpResult.is_valid_name(hint):
        result.name_hint = hint


def unique_names(nodes: list[Node]) -> dict[OpResult, str]:
    """A name for each result in a graph, with `$1`, `$2` and so on after a repeat."""
    names: dict[OpResult, str] = {}
    repeats: dict[str, int] = {}
    for node in nodes:
        for result, default in zip(node.results, default_names(node), strict=True):
            name = wanted = result.name_hint or default
            while name in repeats:
                repeats[wanted] += 1
                name = f"{wanted}${repeats[wanted]}"
            repeats[name] = 0
            names[result] = f"%{name}"
    return names


def name_the_nameless(nodes: list[Node]) -> None:
    """Names a node that has neither a name nor a result after its type."""
    nameless = [node for node in nodes if node.properties.get("name") == _NO_NAME]
    if not nameless:
        return
    taken = {node.properties.get("name") for node in nodes}
    counters: dict[str, int] = {}
    for node in nameless:
        name = StringAttr(node.op_type)
        while name in taken:
            counters[node.op_type] = counters.get(node.op_type, 0) + 1
            name = StringAttr(f"{node.op_type}_{counters[node.op_type]}")
        taken.add(name)
        node.properties["name"] = name
