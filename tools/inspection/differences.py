"""How two graphs differ, in words and as JSON."""

from xdsl_ge.analysis.naming import named
from xdsl_ge.analysis.reports.diff import Difference, ModelDiff, NodeDiff
from xdsl_ge.dialects.diagnostics import counted, quote
from xdsl_ge.tools.inspection.report import Report, shortened
from xdsl_ge.tools.inspection.wording import Json, node_as_json

_MAX_VALUE_LENGTH = 160
_CONTEXT = 20
_LOOKS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}


def report_diff(report: Report, diff: ModelDiff, *, with_nodes: bool) -> None:
    if not diff.differs:
        return
    rows = diff.by_op_type
    report.line(
        f"{diff.node_counts[0]} -> {counted(diff.node_counts[1], 'node')}: "
        f"{sum(r.added for r in rows)} added, {sum(r.removed for r in rows)} removed, "
        f"{sum(r.changed for r in rows)} changed, "
        f"{counted(sum(r.rewired for r in rows), 'edge')} rewired",
        "bold",
    )
    report.table(
        ("op type", "before", "after", "added", "removed", "changed", "rewired"),
        [(*row[:3], *[count or "" for count in row[3:]]) for row in rows],
        styles=("", "", "", "green", "red", "yellow", "yellow"),
    )
    if with_nodes and diff.nodes:
        report.line()
        for found in diff.nodes:
            node, (sign, style) = found.node, _LOOKS[found.status]
            has_type = found.status != "changed" and node.output_count == 1
            gives = f": {node.output_desc(0)}" if has_type else ""
            report.line(f"{sign} {named(node)}{gives}", style)
            report_differences(report, found)
    if diff.graphs:
        report.line()
    for name, difference in diff.graphs:
        if difference.what == "graph" and None in difference:
            sign, style = _LOOKS["removed" if difference.after is None else "added"]
            report.line(f"{sign} graph {quote(name)}", style)
        else:
            report.line(f"~ graph {quote(name)}: {_worded(difference)}", "yellow")


def report_differences(report: Report, found: NodeDiff) -> None:
    for difference in found.changes:
        report.line(f"    {_worded(difference)}")
    for what, before, after in found.rewired:
        ends = [None if name is None else quote(name) for name in (before, after)]
        report.line(f"    {_worded(Difference(what, *ends))}")


def _worded(difference: Difference) -> str:
    what, before, after = difference
    texts = ["none" if text is None else text for text in (before, after)]
    if max(map(len, texts)) > _MAX_VALUE_LENGTH:
        # Cutting must not hide the place where the two part.
        pairs = enumerate(zip(*texts, strict=False))
        shared = next((i for i, (a, b) in pairs if a != b), min(map(len, texts)))
        if (start := shared - _CONTEXT) > 0:
            texts = [f"...{text[start:]}" for text in texts]
        texts = [shortened(text, _MAX_VALUE_LENGTH) for text in texts]
    return f"{what}: {texts[0]} -> {texts[1]}"


def one_line(diff: ModelDiff) -> str:
    """Such as `+31 TransData, -24 LeakyRelu, 25 changed, 52 edges rewired`."""
    parts: list[str] = []
    for row in diff.by_op_type:
        counts = [f"+{row.added}"] * bool(row.added)
        counts += [f"-{row.removed}"] * bool(row.removed)
        if counts:
            parts.append(f"{'/'.join(counts)} {row.op_type}")
    if changed := sum(row.changed for row in diff.by_op_type):
        parts.append(f"{counted(changed, 'node')} changed")
    if rewired := sum(row.rewired for row in diff.by_op_type):
        parts.append(f"{counted(rewired, 'edge')} rewired")
    if graphs := {name for name, _ in diff.graphs}:
        parts.append(f"{counted(len(graphs), 'graph')} changed")
    return ", ".join(parts)


def diff_as_json(diff: ModelDiff, only: str | None = None) -> Json:
    """With `only`, the list of nodes has just those of that name."""
    return {
        "differs": diff.differs,
        "nodes_before": diff.node_counts[0],
        "nodes_after": diff.node_counts[1],
        "op_types": [row._asdict() for row in diff.by_op_type],
        "nodes": [
            {
                **node_as_json(found.node),
                "status": found.status,
                "changes": [difference._asdict() for difference in found.changes],
                "rewired": [difference._asdict() for difference in found.rewired],
            }
            for found in diff.nodes
            if only in (None, found.node.node_name)
        ],
        "graphs": [{"graph": name, **found._asdict()} for name, found in diff.graphs],
    }
