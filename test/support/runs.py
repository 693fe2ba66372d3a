"""Series of runs, and what sets two of them apart."""

from xdsl_ge.interpreters.runner import RunOptions, each_run, prepare
from xdsl_ge.interpreters.runner.results import run_differences


def run_graph(graph, runs=1, **options):
    chosen = RunOptions(runs=runs, **options)
    return list(each_run(prepare(graph), chosen, compared=True))


def differences(expected, found):
    """With the faults of the second series."""
    return [
        f"run {run.number}: {text}"
        for reference, run in zip(expected, found, strict=False)
        for text in dict.fromkeys([*run_differences(reference, run), *run.faults])
    ]
