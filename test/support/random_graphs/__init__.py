"""
Small random graphs for property tests. They verify, and end on any inputs.

A graph is a sequence of motifs. To add a family of them, put a file in `motifs/`:

    @motif(2)
    def double_negation(scope):
        inner = scope.add("Neg", [scope.pick()])
        return scope.add("Neg", [inner]).outputs

A motif takes values of the type TENSOR from its scope, and returns new ones of that
type. `scope.py` has what it can build with.
"""

import importlib
import pkgutil
import random

from xdsl.dialects.builtin import ModuleOp

from random_graphs import motifs
from random_graphs.scope import FLAG, MOTIFS, TENSOR, Draft, Scope, Variable
from random_graphs.streams import lower_to_streams
from xdsl_ge.dialects import ge

for family in pkgutil.iter_modules(motifs.__path__, f"{motifs.__name__}."):
    importlib.import_module(family.name)


def random_graph(
    seed, *, size=8, vendor_ops=False, ambiguous=False, functional=False, open_end=False
):
    """
    A module with one graph of up to `size` motifs at the top level. Most have memory
    conflicts, and none is ambiguous unless `ambiguous` is set, which adds merges of
    live inputs and unordered assignments. `vendor_ops` adds ops that have no kernel.
    `functional` leaves out variables, lists and TensorFlow 1 control flow.
    `open_end` returns a RefData that one side of a Switch writes last, which no copy
    can wait for.
    """
    rng = random.Random(seed)
    options = {None: True, "vendor_ops": vendor_ops, "ambiguous": ambiguous}
    # Each graph favours a few families, so that even a small one combines rare motifs.
    families = sorted({found.family for found in MOTIFS})
    favour = {family: rng.choice([0.1, 1, 1, 4]) for family in families}
    weights = {m: m.weight * favour[m.family] for m in MOTIFS if options[m.needs]}
    if functional:
        stateful = ".variables", ".switches", ".buffers", ".lists"
        weights = {m: w for m, w in weights.items() if not m.family.endswith(stateful)}
    scope = Scope(Draft(rng, weights, ambiguous), ge.Graph("main"))

    scope.values = [scope.data(TENSOR, f"x{i}") for i in range(scope.upto(2))]
    scope.flag = scope.data(FLAG, "flag")
    if open_end:
        scope.variables.append(Variable(scope.data(TENSOR, "open_end", "RefData")))
    for _ in range(0 if functional else rng.choice([0, 1, 1, 2])):
        scope.variables.append(_variable(scope))
    scope.fill(rng.randint(min(2, size), size))
    _give_results(scope, open_end)
    if scope.chance(0.3):
        lower_to_streams(scope.graph)
    if scope.chance(0.2):
        for graph in scope.graph.all_graphs():
            _shuffle(graph, rng)
    if scope.chance(0.3):
        # Such an input takes the first free index, so its place in the graph counts.
        for node in scope.graph.nodes:
            if isinstance(node, ge.Data) and scope.chance(0.6):
                node.unset("index")
    module = ModuleOp([scope.graph])
    module.verify()
    return module


def _variable(scope):
    if scope.chance(0.2):
        return Variable(scope.data(TENSOR, scope.name("cache"), "RefData"))
    node = scope.bare(scope.rng.choice(["Variable", "VariableV2"]), [], [TENSOR])
    return Variable(node.results[0], node.node_name)


def _give_results(scope, open_end):
    results = [scope.values[-1], *scope.picks(scope.upto(3) - 1), *scope.draft.results]
    variables = [variable for variable in scope.variables if scope.chance(0.2)]
    if open_end:
        switch = scope.bare("Switch", [scope.pick(), scope.predicate()], [TENSOR] * 2)
        variables = [cache := scope.variables[0]]
        scope.order(cache, scope.bare("Assign", [cache.reference, switch.results[1]]))
    output = scope.output(results + [variable.reference for variable in variables])
    for variable in variables:
        if variable.name is None:  # A RefData is copied out, which needs a moment.
            scope.order(variable, output)


def _shuffle(graph, rng):
    nodes = graph.nodes
    rng.shuffle(nodes)
    for node in nodes:
        node.detach()
        graph.block.add_op(node)
