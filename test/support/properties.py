"""
What must hold on every runnable graph, tried on seeded random ones.

    python test/support/properties.py COUNT [--start SEED] [--jobs N] [--keep FOLDER]

names the smallest graph for each way in which a property failed, and then exits 1.
"""

import argparse
import gc
import random
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from random_graphs import random_graph
from runs import differences, run_graph
from xdsl.context import Context

from xdsl_ge.analysis.interface import model_inputs
from xdsl_ge.analysis.memory.conflicts import find_conflicts
from xdsl_ge.analysis.memory.model import Memory
from xdsl_ge.analysis.pass_traits import PassTraits
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import handle_diagnostics
from xdsl_ge.tools import api
from xdsl_ge.tools.passes import available_passes, parse_passes
from xdsl_ge.tools.universe import PASSES
from xdsl_ge.transforms.memory.elide_copies import remove_copies
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

REPAIR = "resolve-memory-conflicts"

CLEAN_UPS = ("canonicalize", "ge-cse", "dce", "elide-copies")
"""They keep every result to the bit, and bring no conflict into a clean graph."""

GE_PASSES = (
    "aicpu-constant-folding",
    "merge-input-memcpy",
    "same-transdata-breadth-fusion",
    "subgraph",
    "memcpy-addr-async",
)

NOT_BY_VALUE = {
    "cann-passes": "runs only the passes that a user has loaded",
    "check-memory": "fails on a conflict, which most of these graphs have",
    "check-ops": "fails on a node that does not fit, and changes nothing",
    "resolve-memory-conflicts": "is tried on device memory",
    "ge-pipeline": "is tried on device memory",
    "ge-simplify": "rounds otherwise unless it is exact",
    "ascend-pipeline": "has properties of its own",
}


def _keeps_every_bit(name):
    traits = PassTraits.of(PASSES[name]()())
    changes = traits.changes_rounding or traits.changes_types or traits.conversions
    return not (changes or traits.leaves_dialect or name in NOT_BY_VALUE)


EXACT_PASSES = (
    *filter(_keeps_every_bit, PASSES),
    *("ge-simplify{exact=true}", "canonicalize", "dce"),
)
"""Each new pass is among these, unless it says that it changes results."""

SIZES = 1, 1, 1, 1, 2, 2, 2, 3
"""Most faults need one or two motifs, and a small graph is quick and easy to read."""


class Trial:
    """One random graph, and the passes that its seed picks."""

    def __init__(self, seed, size=None):
        self.seed, self.size, self.rng = seed, size, random.Random(seed)
        drawn = self.rng.choice(SIZES) if self.rng.random() < 0.98 else 6
        self.open_end = self.rng.random() < 0.05
        self.module = random_graph(seed, size=size or drawn, open_end=self.open_end)
        self.graph = next(ge.root_graphs(self.module))
        self.passes = []

    def check(self):
        """Half of the seeds try four passes by value, and half the memory passes."""
        self.expected = self.run("values")
        if self.seed % 2:
            self.check_passes(self.rng.sample(EXACT_PASSES, 4))
        else:
            self.check_memory()

    def check_main_passes(self):
        """GE's passes and the clean-ups, all of them, in any order."""
        self.expected, names = self.run("values"), GE_PASSES + CLEAN_UPS
        self.check_passes(self.rng.sample(names, len(names)))

    def check_all_clean_ups(self):
        self.expected = self.run("values")
        self.check_memory(CLEAN_UPS)

    def check_passes(self, names):
        for name in names:
            order = input_names(self.graph)
            labels = stream_labels(self.graph) if name == "ge-cse" else set()
            self.apply(name)
            assert not labels or labels == stream_labels(self.graph), "a stream is lost"
            assert input_names(self.graph) == order, "the inputs changed places"
        self.check_results("values")
        # A run by value takes one order, so only the model sees that one was lost.
        # Two variables that lack a copy between them look unordered from the start.
        if (found := races(self.graph)) and not races(
            Trial(self.seed, self.size).graph
        ):
            raise AssertionError(f"an order is lost: {found[0].message}")

    def check_memory(self, clean_ups=()):
        self.apply("ge-pipeline" if self.rng.random() < 0.5 else REPAIR)
        self.check_device()
        *others, last = clean_ups or [self.rng.choice([*CLEAN_UPS, "elide-copies"])]
        # A loop becomes checked if its last node of unknown shape is dead, and goes.
        may_drop_nodes = others or last != "elide-copies"
        was_unchecked = may_drop_nodes and Memory(self.graph).unchecked
        for name in (*others, last):
            self.apply(name)
        if self.check_device(was_unchecked) and last == "elide-copies":
            self.check_a_copy_is_needed()

    def check_device(self, may_have_faults=False):
        """No conflict is left, and the results are right. Tells if all was judged."""
        found = find_conflicts(self.graph)
        faults = [conflict for conflict in found if conflict.kind != "unchecked"]
        if self.open_end and not may_have_faults:
            faults = [conflict for conflict in faults if conflict.kind == "ambiguous"]
        assert may_have_faults or not faults, f"a conflict is left: {faults[0].message}"
        self.check_results("values" if found else "device")
        return not found

    def check_results(self, memory):
        self.module.verify()
        runs = self.run(memory)
        assert not runs[-1].faults, (
            f"clean, but wrong on a device: {runs[-1].faults[0]}"
        )
        changes = differences(self.expected, runs)
        assert not changes, f"the results changed: {changes[0]}"

    def check_a_copy_is_needed(self):
        if outputs := list(removable_outputs(self.graph)):
            copy = ge.producer(output := self.rng.choice(outputs))
            name = copy.describe()
            remove_copies(GraphRewriter(), [output])
            assert find_conflicts(self.graph), f"a copy is needless: {name}"

    def apply(self, name):
        self.passes.append(name)
        with handle_diagnostics(lambda diagnostic: None):
            for found in _passes(name):
                found.apply(_CONTEXT, self.module)

    def run(self, memory):
        # Only a second run shows an address that was kept from the first.
        runs = 2 if self.seed % 8 == 0 else 1
        options = {"memory": memory, "seed": self.seed, "max_iterations": 200}
        return run_graph(self.graph, random_inputs=self.seed, runs=runs, **options)


_CONTEXT = Context()
_CONTEXT.load_dialect(ge.GE)


@cache
def _passes(name):
    return parse_passes(name, available_passes())


def races(graph):
    return [found for found in find_conflicts(graph) if found.kind == "ambiguous"]


def input_names(graph):
    return [node.node_name for node in model_inputs(graph)]


def stream_labels(graph):
    return {(node.real_type, node.get("_stream_label")) for node in graph.all_nodes()}


def removable_outputs(graph):
    """The rule of docs/memory.md, written out apart from the pass."""
    memory = Memory(graph)
    spared = memory.variable_buffers | memory.buffers.sliced
    for copy in graph.all_nodes():
        if not copy.acts_as(ge.Identity, ge.MemcpyAsync) or copy.get("_stream_label"):
            continue
        if copy.control or copy.control_inputs:
            continue
        if len(set(map(memory.schedule(copy.graph).guard, copy.inputs))) > 1:
            continue
        for port, (source, output) in enumerate(
            zip(copy.inputs, copy.outputs, strict=True)
        ):
            converts = copy.reshapes_input(port) or source.type != output.type
            feeds_merge = any(n.acts_as(ge.AnyMerge) for n, _ in ge.consumers(output))
            buffers = memory.buffers.of[source], memory.buffers.of[output]
            if spared.isdisjoint(buffers) and not (converts or feeds_merge):
                yield output


def failure(seed):
    """What went wrong for a seed, if anything, and after which passes."""
    trial = Trial(seed)
    size = len(trial.graph.all_nodes())
    try:
        trial.check()
    except Exception as error:
        return size, seed, f"{type(error).__name__}: {error}", ",".join(trial.passes)
    return None


def failures(seeds):
    # A graph is full of reference cycles, and the default collects far too often.
    gc.freeze()
    gc.set_threshold(50_000, 50, 100)
    start = time.process_time()
    return list(filter(None, map(failure, seeds))), time.process_time() - start


def first_wrong_pass(seed, passes):
    """The shortest start of a pipeline that already changes the results."""
    trial = Trial(seed)
    trial.expected = trial.run("values")
    for name in passes.split(","):
        try:
            trial.apply(name)
            trial.check_results("values")
        except Exception:
            return name
    return passes.rpartition(",")[2]


def main():
    parser = argparse.ArgumentParser(description=__doc__.strip().splitlines()[0])
    parser.add_argument("count", type=int)
    parser.add_argument("--start", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument(
        "--keep", type=Path, help="write each graph shown to this folder"
    )
    options = parser.parse_args()
    seeds, jobs = range(options.start, options.start + options.count), options.jobs
    step = -(-options.count // jobs)
    with ProcessPoolExecutor(jobs) as pool:
        parts = list(
            pool.map(
                failures, [seeds[i : i + step] for i in range(0, len(seeds), step)]
            )
        )
    failed = sorted(found for some, _ in parts for found in some)

    kinds = {}
    for size, seed, message, passes in failed[:300]:
        blamed = first_wrong_pass(seed, passes) if passes else "the first run"
        kind = blamed, re.sub(r'"[^"]*"|\d+', "", message)[:48]
        kinds.setdefault(kind, []).append((size, seed, message, passes))
    for (blamed, _), ((size, seed, message, passes), *others) in kinds.items():
        print(f"{blamed}: seed {seed} ({size} nodes, -p {passes}), {len(others)} more")
        print(f"    {message}")
        if options.keep:
            options.keep.mkdir(parents=True, exist_ok=True)
            api.save(Trial(seed).module, options.keep / f"{seed}.mlir")
    seconds = sum(spent for _, spent in parts)
    print(
        f"{len(failed)} of {options.count} graphs failed, in {seconds:.0f} CPU seconds"
    )
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
