"""Runs graphs: by value, or on the shared buffers of the memory model."""

import random
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from xdsl_ge.analysis.gears import Gear
from xdsl_ge.analysis.naming import names_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, Reporter, quote
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.marks import STREAM_LABEL
from xdsl_ge.interpreters.runner.dependencies import opaque_switches, upstream, writers
from xdsl_ge.interpreters.runner.draws import Draws
from xdsl_ge.interpreters.runner.evaluator import Evaluator, check_runnable
from xdsl_ge.interpreters.runner.execution import EndlessLoopError, Executor
from xdsl_ge.interpreters.runner.inputs import Inputs
from xdsl_ge.interpreters.runner.memory import ValueMemory, resized
from xdsl_ge.interpreters.runner.options import Observer as Observer
from xdsl_ge.interpreters.runner.options import RunOptions as RunOptions
from xdsl_ge.interpreters.runner.program import Program
from xdsl_ge.interpreters.runner.results import Run as Run
from xdsl_ge.interpreters.runner.results import mismatch, run_differences
from xdsl_ge.interpreters.runner.shared_buffers import SharedBuffers


def prepare(graph: ge.Graph) -> Program:
    """For a verified root graph that has shapes. Raises `GeError` if it cannot run."""
    check_runnable(graph)
    # glibc hands freed memory back to the system, so that each new tensor faults its
    # pages in again, until it has seen a block this large freed (at most 32 MiB).
    # Nothing touches this one, so it costs no memory.
    np.empty(30 * 2**20, np.uint8)
    program = Program(graph)
    _warn_of_streams(program)
    return program


def each_run(
    program: Program,
    options: RunOptions,
    *,
    compared: bool = False,
    evaluator: Evaluator | None = None,
) -> Iterator[Run]:
    """
    Variables last from one run to the next. Each run on device memory is compared with
    one by value, and the first that has faults is the last. Runs that are `compared`
    with those of another form of the model draw the same random numbers as they do.
    """
    graph, limit = program.root, options.max_iterations
    given = Inputs(program, options)
    evaluator = evaluator or program.evaluator(options.max_bytes, options.chip(graph))

    def load(node: ge.Node) -> Array:
        is_constant = isinstance(node, ge.Const)
        return evaluator.constant(node) if is_constant else given.initial(node)

    if (seed := 0 if compared else options.seed) is None:
        seed = random.SystemRandom().getrandbits(64)
    draws = partial(Draws, program, seed, compared=compared)
    memory = ValueMemory(load)
    by_value = Executor(program, memory, evaluator, draws(), limit, options.observer)
    device = None
    if options.memory == "device":
        shared = SharedBuffers(load, graph, options.seed or 0, options.zero_copy)
        device = Executor(program, shared, evaluator, draws(), limit), shared

    for number in range(1, options.run_count + 1):
        arrays, gear = given.for_run(number)
        try:
            run = by_value.run(number, arrays)
        except EndlessLoopError as error:
            problem = f"{error.diagnostic.message}; raise it with --max-iterations"
            raise GeError(problem, source=error.diagnostic.source) from error
        if device is not None:
            run = _checked_run(*device, arrays, run, by_value)
        if gear is not None:
            _cut_to_gear(program, run, gear)
        yield run
        if run.faults:
            return


def _cut_to_gear(program: Program, run: Run, gear: Gear) -> None:
    for value, _, name in program.results:
        array, shape = run.outputs.get(name), gear.shape_of(value)
        if array is not None and shape is not None and min(shape, default=0) >= 0:
            run.outputs[name] = resized(array, shape)


def _checked_run(
    device: Executor,
    memory: SharedBuffers,
    inputs: Mapping[ge.Node, Array],
    expected: Run,
    by_value: Executor,
) -> Run:
    try:
        run = device.run(expected.number, inputs)
    except GeError as error:
        # The same inputs ran by value, so this comes from reading the wrong thing.
        stopped = f"the run stopped at {error.diagnostic.message}"
        return Run(expected.number, faults=[stopped])
    run.faults += run_differences(expected, run)
    for (node, port), array in by_value.stream_reads.items():
        if how := mismatch(array, device.stream_reads.get((node, port))):
            run.faults.append(f"input {port} of {node.describe()} {how}")
    for kind, node, before, after in memory.read_only():
        if how := mismatch(before, after):
            name = quote(node.node_name)
            run.faults.append(f"{kind} {name} was overwritten: it {how}")
    return run


def _warn_of_streams(program: Program) -> None:
    graph, nodes = program.root, program.nodes
    if not (streams := opaque_switches(nodes)):
        return
    ends = [ge.producer(value) for value, *_ in program.results]
    needed = upstream(graph, ends + writers(graph))
    # A stream switch also starts the nodes that carry its label, with no edge to them.
    is_labelled = any(STREAM_LABEL in node.attributes for node in needed)
    if involved := [node for node in streams if is_labelled or node in needed]:
        Reporter().warning(
            graph,
            f"the results depend on stream activation ({names_of(involved)}), which is "
            "outside the model: a node runs unless it waits for a failed comparison",
        )
