"""`ge-inspect extract`: a part of a graph, as a graph of its own."""

from xdsl_ge.analysis.reports.selection import find_graphs, find_nodes
from xdsl_ge.dialects.diagnostics import UsageError
from xdsl_ge.formats import files
from xdsl_ge.formats.mlir.text import Style
from xdsl_ge.tools.command import side_files_for, write_output
from xdsl_ge.tools.inspection.invocation import Invocation
from xdsl_ge.tools.loading import verify
from xdsl_ge.transforms.trimming.extract import drop_bookkeeping, extract


def run(call: Invocation) -> int:
    args = call.args
    target = files.choose_target(args.output_file, args.target)
    if not call.part.names:
        raise UsageError("say what to extract with --node, or --from and --to")
    graphs = find_graphs(call.read(args.file), args.graph)
    part = extract(call.part.find(graphs), find_nodes(graphs, args.ends))
    if args.no_bookkeeping:
        drop_bookkeeping(part)
    verify(part)
    call.progress.close()
    style = Style(aliases=not args.no_bookkeeping)
    sides = side_files_for(args.output_file)
    pieces = files.render(part, target, style, sides, args.opset)
    write_output(args.output_file, pieces, sides)
    return 0
