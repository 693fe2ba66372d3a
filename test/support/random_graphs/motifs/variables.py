"""Reads and writes of a variable, by each of the ways that lead to one."""

from functools import wraps

from random_graphs.motifs.arithmetic import binary
from random_graphs.motifs.buffers import in_place_marks
from random_graphs.motifs.conversions import BLOCKED, computed, restored, trans_data
from random_graphs.scope import INDEX, TENSOR, like_tensor, marked, motif
from xdsl_ge.analysis.aliasing.aliases import variable_name
from xdsl_ge.dialects import ge


def on_a_variable(weight):
    def register(make):
        @wraps(make)
        def with_any(scope):
            if not scope.variables:
                return binary(scope)
            return make(scope, scope.rng.choice(scope.variables))

        return motif(weight)(with_any)

    return register


def write(scope, variable, target=None, value=None):
    """Changes the variable through `target`, which is by default its reference."""
    inputs = [target or variable.reference, value or scope.pick()]
    form = scope.one_of("assign", "assign", "assign", "handle", "in place", "output")
    op_type = scope.one_of("Assign", "AssignAdd", "AssignSub")
    if form == "handle":
        scope.use(variable, f"{op_type}VariableOp", inputs, [], dtype=TENSOR.dtype)
        return
    if form == "in place":
        node = scope.use(variable, "Sub", inputs, **in_place_marks(scope, 0))
    elif form == "output" and variable.name and not target:
        desc = marked(TENSOR, ref_var_src_var_name=variable.name)
        node = scope.use(variable, "Neg", [scope.rng.choice(inputs)], [desc])
    else:
        node = scope.use(variable, op_type, inputs)
    home = ge.producer(inputs[0])
    if isinstance(home, ge.Variable | ge.RefData) and scope.chance(0.3):
        # GE marks the end of a write with a second node for the variable.
        marks = {"ref_var_src_var_name": variable_name(home)}
        node = scope.bare(home.op_type, [node], [TENSOR], **marks)
        scope.order(variable, node)
    if scope.chance(0.3):
        variable.reference = node.results[0]


@on_a_variable(4)
def write_and_read(scope, variable):
    if scope.chance(0.7):
        write(scope, variable)
    return [scope.read(variable, scope.pick())]


def _through_merge(scope, variable, merge_type):
    inputs = [variable.reference, scope.predicate()]
    switch = scope.bare(scope.one_of("Switch", "RefSwitch"), inputs, [TENSOR] * 2)
    merge = scope.bare(merge_type, switch.outputs, [TENSOR, INDEX])
    scope.order(variable, switch, merge)
    return merge.results[0]


def _through_branches(scope, variable):
    is_call = scope.chance(0.5)
    inputs = (
        [variable.reference] if is_call else [scope.predicate(), variable.reference]
    )
    graphs = []
    for _ in inputs:
        inner = scope.subgraph([ge.Descriptor.of(value.type) for value in inputs])
        inner.output(inner.values[-1:])
        graphs.append(inner.graph)
    op_type = "PartitionedCall" if is_call else "If"
    return scope.use(variable, op_type, inputs, [TENSOR], subgraphs=graphs).results[0]


def _through_views(scope, variable):
    flat = scope.reshape(variable.reference, like_tensor(12))
    back = scope.reshape(flat, TENSOR)
    scope.order(variable, ge.producer(flat), ge.producer(back))
    return back


def handed_on(scope, variable):
    """The variable if the result is then written, and otherwise a reading of it."""
    match scope.one_of("merge", "branches", "views"):
        case "merge":
            return _through_merge(scope, variable, "Merge")
        case "branches":
            return _through_branches(scope, variable)
        case _:
            return _through_views(scope, variable)


@on_a_variable(1)
def through_ref_merge(scope, variable):
    variable.reference = _through_merge(scope, variable, "RefMerge")
    return write_and_read(scope)


@on_a_variable(2)
def write_from_afar(scope, variable):
    write(scope, variable, handed_on(scope, variable))
    return [scope.read(variable, scope.pick())]


@on_a_variable(4)
def reading_outlives_a_write(scope, variable):
    """What was read before an assignment is used after it."""
    form = scope.one_of("copy", "casts", "idle cast", "formats", *["handed on"] * 2)
    if scope.chance(0.5):
        write(scope, variable)
    reference = variable.reference
    if form == "handed on":
        old = handed_on(scope, variable)
    else:
        if form == "copy":
            old = scope.value("Identity", [reference])
        elif form == "formats":
            old = trans_data(scope, reference, BLOCKED)
        else:
            old = scope.cast(
                reference, ge.DataType.DOUBLE if form == "casts" else TENSOR.dtype
            )
        scope.order(variable, ge.producer(old))
    write(scope, variable)
    if form == "casts":
        old = scope.cast(old, TENSOR.dtype)
    elif form == "formats":
        old = restored(scope, old)
    return scope.use(variable, "Sub", [variable.reference, old]).outputs


@on_a_variable(1.5)
def equal_reads_around_a_write(scope, variable):
    """The two reads look alike, but neither can stand for the other."""
    reference, results = variable.reference, []
    for is_first in True, False:
        stored = trans_data(scope, reference, BLOCKED)
        scope.order(variable, ge.producer(stored))
        results.append(computed(scope, stored))
        if is_first:
            write(scope, variable, value=results[0])
    return scope.add("Sub", results).outputs
