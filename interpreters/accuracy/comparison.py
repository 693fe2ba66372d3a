"""Runs two forms of a model on the same inputs, and compares all that they share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from tempfile import TemporaryFile

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.interpreters.accuracy import interface
from xdsl_ge.interpreters.accuracy.causes import CauseFinder
from xdsl_ge.interpreters.accuracy.deviation import Deviation, Metric, largest_error
from xdsl_ge.interpreters.accuracy.reference import Reference
from xdsl_ge.interpreters.accuracy.scales import assembly, joined_inputs
from xdsl_ge.interpreters.accuracy.trace import Computation, Recording, Trace
from xdsl_ge.interpreters.runner import Observer, RunOptions, each_run, prepare
from xdsl_ge.interpreters.runner.dependencies import writers
from xdsl_ge.interpreters.runner.program import Program


class ModelComparison:
    def __init__(
        self,
        first: ge.Graph,
        second: ge.Graph,
        options: RunOptions,
        tolerance: float,
        metric: Metric,
        on_progress: Callable[[int, int], None],
    ) -> None:
        """
        For root graphs that have shapes, of which the first is taken to be right.
        `on_progress` is told how many of the nodes have run.
        """
        self.tolerance = tolerance
        self.outputs: dict[str, Deviation] = {}
        """By the first model's names, with the variables that a run wrote."""
        self.failure: GeError | None = None
        """What stopped the second model, if a wrong value came before that."""
        names = interface.paired_outputs(first, second)
        right, program = _prepared(first, "first"), _prepared(second, "second")
        shapes = {**interface.static_input_shapes(first, second), **options.shapes}
        done: set[ge.Node] = set()

        def watched(observer: Observer) -> RunOptions:
            def observe(node: ge.Node, arrays: Sequence[Array | None]) -> None:
                observer(node, arrays)
                done.add(node)
                on_progress(len(done), len(right.nodes) + len(program.nodes))

            return replace(options, shapes=shapes, observer=observe)

        with TemporaryFile() as spill:
            recording, ends = Recording(spill), list[Computation]()
            self.reference = Reference(right, watched(recording), metric)
            self.trace = trace = Trace(second, recording, metric)
            try:
                given = interface.without_frozen(watched(trace), first, second)
                found = next(each_run(program, given, compared=True))
                self.outputs = self.reference.judge(found, names)
            except GeError as error:
                # An overflow may lead to an index out of range, or an endless loop.
                self.failure = error
                if not (ends := self._wrong(chain(*trace.steps.values()))[-1:]):
                    raise
            for name, output in self.outputs.items():
                if output.error > tolerance:
                    ends += self._ends(program, names.get(name), output)
            self.causes = CauseFinder(trace, tolerance).causes(ends)
            """Of the outputs that are beyond the tolerance, the earliest first."""
        self.values = list(filter(None, map(_at_its_worst, trace.steps.values())))
        """The last of each value that both have, with the worst deviation of all."""
        self.is_within_tolerance = largest_error(self.outputs) <= tolerance

    def _wrong(self, steps: Iterable[Computation | None]) -> list[Computation]:
        return sorted(x for x in steps if x and x.deviation.error > self.tolerance)

    def _ends(
        self, program: Program, name: str | None, output: Deviation
    ) -> list[Computation]:
        """Where an output was computed, before any conversion. None is a variable."""
        trace = self.trace
        values = [result.value for result in program.results if result.name == name]
        # Of an output that is joined from several, only some parts may be wrong.
        parts = [x for x in assembly(values) if not joined_inputs(ge.producer(x))]
        wrong = self._wrong(trace.latest([value], trace.ticks) for value in parts)
        if wrong and len(parts) > 1:
            return wrong
        values = values or [y for node in writers(program.root) for y in node.outputs]
        if (last := trace.latest(values, trace.ticks)) is None:
            return []
        nearest = trace.measured([last])
        if len(nearest) == 1 and nearest[0].deviation.error >= min(output.error, 1) / 2:
            return nearest
        return [last._replace(deviation=output)]


def _prepared(root: ge.Graph, which: str) -> Program:
    """Both graphs may well have one name."""
    try:
        return prepare(root)
    except GeError as error:
        raise GeError(f"the {which} model: {error}") from error


def _at_its_worst(steps: Sequence[Computation]) -> Computation | None:
    deviations = [step.deviation for step in steps if step.is_measured]
    worst = max(deviations, key=lambda deviation: deviation.error, default=None)
    return worst and steps[-1]._replace(deviation=worst)
