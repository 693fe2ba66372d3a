"""`ge-inspect atc`: what atc would refuse or ignore in a command."""

from xdsl_ge.dialects.diagnostics import counted, handle_diagnostics, quote
from xdsl_ge.tools.atc_check.check import check_command
from xdsl_ge.tools.atc_check.command import AtcCommand
from xdsl_ge.tools.inspection.invocation import Invocation

_UNKNOWN = "atc was not run, so we cannot know that it has a kernel for each op"


def run(call: Invocation) -> int:
    command, report = AtcCommand(call.args.flags), call.report
    # The readers' warnings are about their own conversion, which atc does not use.
    with handle_diagnostics(lambda _: None, remarks=False):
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
    for gear in () if errors else gears:
        for role, tensors in ("input", gear.inputs), ("output", gear.outputs):
            for name, tensor in tensors.items():
                report.line(f"{role} {quote(name)}: {tensor}")
        if gear.conversions is not None:
            count = counted(gear.conversions, "conversion")
            peak = "?" if gear.peak_bytes is None else f"{gear.peak_bytes:,}"
            report.line(f"    we expect {count}, and a peak of {peak} bytes")
    if not_modelled:
        report.line(f"not modelled: {', '.join(not_modelled)}")
    report.line(f"{counted(len(errors), 'error')}; {_UNKNOWN}")
    return int(bool(errors))
