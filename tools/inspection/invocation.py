"""What a subcommand of `ge-inspect` is given."""

import os
from argparse import Namespace
from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.analysis.reports.selection import Part
from xdsl_ge.dialects.diagnostics import GeError, Reporter, UsageError, printable
from xdsl_ge.tools.inspection.report import Report
from xdsl_ge.tools.loading import Ends, load_argument
from xdsl_ge.tools.progress import Progress


class Invocation(NamedTuple):
    """One run of a subcommand: its arguments, and its ways to read and to answer."""

    args: Namespace
    progress: Progress
    report: Report
    """It is printed once the subcommand has returned its exit status."""

    def load(self, path: str) -> ModuleOp:
        """The file as it is, but for `--input-shape` and `--out-nodes`."""
        return load_argument(path, self.args.frontend, Ends.of(self.args))

    def read(self, path: str) -> ModuleOp:
        """`load`, as a step of the progress display."""
        self.progress.step(f"reading {printable(path)}")
        return self.load(path)

    def read_with_shapes(self, path: str) -> ModuleOp:
        """`read`, which infers the shapes of a graph that never had them."""
        from xdsl_ge.transforms.ops.infer_shapes import ensure_shapes

        module = self.read(path)
        try:
            ensure_shapes(module)
        except GeError as error:
            # A broken graph is a common reason to inspect one.
            Reporter().warning(None, f"shapes could not be inferred: {error}")
        return module

    @property
    def part(self) -> Part:
        """What `--node`, `--radius`, `--from` and `--to` ask for."""
        args = self.args
        return Part(args.nodes, args.radius, args.starts, args.ends)


def picture_format(path: str, choices: Sequence[str]) -> str:
    """By the extension. A file without one gets the first choice."""
    extension = os.path.splitext(path)[1][1:].lower() or choices[0]
    if extension not in choices:
        raise UsageError(
            f"cannot draw a .{extension} file; choose from {', '.join(choices)}"
        )
    return extension
