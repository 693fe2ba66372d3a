"""`ge-inspect atc`: what atc would refuse or ignore in a command."""

from xdsl_ge.dialects.diagnostics import counted, quote, silenced
from xdsl_ge.tools.atc_check.check import Compiled, check_command
from xdsl_ge.tools.atc_check.command import AtcCommand
from xdsl_ge.tools.inspection.invocation import Invocation
from xdsl_ge.tools.inspection.report import Report

_UNKNOWN = "atc was not run, so we cannot know that it has a kernel for each op"


def run(call: Invocation) -> int:
    command, report = AtcCommand(call.args.flags), call.report
    # The readers' warnings are about their own conversion, which atc does not use.
    with silenced():
        gears = check_command(command, call.progress)
    errors, not_modelled = command.errors, [*dict.fromkeys(command.not_modelled)]
    findings = [
        {"severity": severity, "cause": cause, "cure": cure}
        for severity, found in (("error", errors), ("warning", command.warnings))
        for cause, cure in found.items()
    ]
    if call.args.json:
        answer = {"passes": not errors, "findings": findings}
        figures = {"not_modelled": not_modelled, "gears": [x._asdict() for x in gears]}
        report.json(answer | figures)
        return int(bool(errors))
    for finding in findings:
        report.line("{severity}: {cause}".format(**finding), "bold")
        if finding["cure"]:
            report.line(f"    cure: {finding['cure']}")
    if not errors:
        for gear in gears:
            _report_gear(report, gear)
    if not_modelled:
        report.line(f"not modelled: {', '.join(not_modelled)}")
    report.line(f"{counted(len(errors), 'error')}; {_UNKNOWN}")
    return int(bool(errors))


def _report_gear(report: Report, gear: Compiled) -> None:
    for role, tensors in ("input", gear.inputs), ("output", gear.outputs):
        for name, tensor in tensors.items():
            report.line(f"{role} {quote(name)}: {tensor}")
    if gear.conversions is not None:
        peak = "cannot tell the peak of memory, since some sizes are not known"
        if gear.peak_bytes is not None:
            peak = f"a peak of {gear.peak_bytes:,} bytes"
        count = counted(gear.conversions, "conversion")
        report.line(f"    we expect {count}, and {peak}")
