"""`ge-inspect`: answers questions about a model. The subcommands are in inspection/."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from xdsl_ge.tools.command import protecting_inputs, run_command
from xdsl_ge.tools.inspection.arguments import make_parser
from xdsl_ge.tools.inspection.invocation import Invocation
from xdsl_ge.tools.inspection.report import Report
from xdsl_ge.tools.plugins import load_python
from xdsl_ge.tools.progress import Progress


def _with_atc_flags_apart(words: Sequence[str]) -> Sequence[str]:
    """So that any atc command can follow `ge-inspect`, even with the program's path."""
    if not words or os.path.basename(words[0]) not in ("atc", "atc.bin"):
        return words
    ours = [word for word in words if word in ("--json", "--help", "-h")]
    return ["atc", *ours, "--", *(word for word in words[1:] if word not in ours)]


def main(argv: Sequence[str] | None = None) -> None:
    words = _with_atc_flags_apart(sys.argv[1:] if argv is None else argv)
    args = make_parser().parse_args(words)

    def run() -> int:
        command = import_module(f"xdsl_ge.tools.inspection.{args.command}")
        with protecting_inputs(args.output_file), Progress() as progress:
            load_python(*args.load)
            status = command.run(Invocation(args, progress, report := Report()))
        report.flush()
        return status

    run_command("ge-inspect", run, trouble=args.trouble)


if __name__ == "__main__":
    main()
