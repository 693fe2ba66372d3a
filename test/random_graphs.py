"""Small random graphs for property tests. They verify, and end on any inputs."""

import random
from dataclasses import dataclass, field, replace

import numpy as np
from xdsl.ir import SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.transforms.builder import GraphBuilder

NCHW = ge.Format("NCHW")
TENSOR = ge.Descriptor.plain(ge.DataType.FLOAT, (1, 3, 2, 2), NCHW)
SCALAR = ge.Descriptor.plain(ge.DataType.FLOAT, ())
INDEX = ge.Descriptor.plain(ge.DataType.INT32, ())
FLAG = ge.Descriptor.plain(ge.DataType.BOOL, ())
STORED_SHAPES = {
    "NCHW": TENSOR.shape,
    "NHWC": (1, 2, 2, 3),
    "NC1HWC0": (1, 1, 2, 2, 16),
}

MAX_DEPTH = 3


def random_graph(seed, *, size=8, vendor_ops=False, ambiguous=False):
    """
    A module with one graph of up to `size` statements at the top level. Most have
    memory conflicts, and none has a memory warning unless `ambiguous` is set, which
    adds merges of live inputs and unordered assignments. `vendor_ops` adds ops that
    have no kernel.
    """
    return Generator(random.Random(seed), vendor_ops, ambiguous).module(size)


@dataclass
class Variable:
    reference: SSAValue
    last_use: ge.Node | None = None


@dataclass
class Scope:
    """Nodes of one graph that are all live or all dead together."""

    builder: GraphBuilder
    depth: int
    values: list[SSAValue]
    outer: list[SSAValue] = field(default_factory=list)
    """Readable here, but live even when this scope is dead."""
    pivot: ge.Node | None = None
    """What a node without inputs waits for, to belong to the scope."""
    variables: list[Variable] = field(default_factory=list)
    nodes: list[ge.Node] = field(default_factory=list)


class Generator:
    def __init__(self, rng, vendor_ops, ambiguous):
        self.rng = rng
        self.ambiguous = ambiguous
        self.count = 0
        self.plain = {
            self.unary: 5,
            self.binary: 6,
            self.constant: 2,
            self.foldable: 2,
            self.copy: 3,
            self.duplicate: 1,
            self.reshape: 1,
            self.in_place: 1.5,
            self.placed: 0.5,
            self.sibling_conversions: 1,
            self.inverse_conversions: 1,
            self.use_variable: 4,
            self.vendor_op: 3 * vendor_ops,
            self.live_merge: 2 * ambiguous,
        }
        self.nesting = {
            self.branches: 3,
            self.call: 1.5,
            self.while_loop: 2.5,
            self.switch_and_merge: 3,
            self.frame_loop: 2,
        }

    def module(self, size):
        builder = GraphBuilder()
        inputs = [builder.data(TENSOR, name=f"x{i}") for i in range(self.upto(3))]
        self.flag = builder.data(FLAG, name="flag").results[0]
        scope = self.root = Scope(builder, 0, [node.results[0] for node in inputs])
        for _ in range(self.rng.choice([0, 0, 1, 2])):
            node = builder.add("Variable", [], [TENSOR], name=self.name("variable"))
            scope.variables.append(Variable(node.results[0]))
        self.fill(scope, self.rng.randint(min(2, size), size))
        results = [scope.values[-1], *self.picks(scope, self.upto(3) - 1)]
        results += [v.reference for v in scope.variables if self.chance(0.2)]
        builder.output(results)
        if self.chance(0.2):
            for graph in builder.graph.all_graphs():
                self.shuffle(graph)
        return builder.module()

    def shuffle(self, graph):
        nodes = graph.nodes
        self.rng.shuffle(nodes)
        for node in nodes:
            node.detach()
            graph.block.add_op(node)

    # Choices

    def chance(self, probability):
        return self.rng.random() < probability

    def upto(self, most):
        return self.rng.randint(1, most)

    def name(self, stem):
        self.count += 1
        return f"{stem.lower()}{self.count}"

    def pick(self, scope):
        return scope.values[-1] if self.chance(0.5) else self.rng.choice(scope.values)

    def picks(self, scope, count):
        return [self.pick(scope) for _ in range(count)]

    def fill(self, scope, count):
        statements = dict(self.plain)
        if scope.depth < MAX_DEPTH:
            statements |= {s: w / (1 + scope.depth) for s, w in self.nesting.items()}
        for make in self.rng.choices(list(statements), statements.values(), k=count):
            scope.values += make(scope)
        # A fault shows only if it reaches a result, so most scopes leave nothing dead.
        unused = [value for value in scope.values if not value.uses]
        if len(unused) > 1 and self.chance(0.7):
            scope.values += self.add(scope, "AddN", unused, N=len(unused)).outputs

    # Single nodes

    def bare(self, scope, op_type, inputs, outputs=None, **more):
        """A node with no control edges but those given."""
        name = self.name(op_type)
        return scope.builder.add(op_type, inputs, outputs, name=name, **more)

    def add(self, scope, op_type, inputs, outputs=None, **more):
        node = self.bare(scope, op_type, inputs, outputs, **more)
        if not inputs and scope.pivot:
            node.wait_for(scope.pivot)
        if scope.nodes and self.chance(0.1):
            node.wait_for(self.rng.choice(scope.nodes))
        scope.nodes.append(node)
        return node

    def literal(self, scope, desc, elements):
        data = np.array(elements, desc.dtype.numpy_name).tobytes()
        op_type = self.rng.choice(["Const", "Const", "Constant"])
        weights = ge.Weights.from_bytes(desc, data)
        return self.add(scope, op_type, [], [desc], value=weights).results[0]

    def predicate(self, scope):
        if scope is self.root and self.chance(0.4):
            return self.flag
        axes = range(len(TENSOR.shape))
        total = self.add(scope, "ReduceSumD", [self.pick(scope)], [SCALAR], axes=axes)
        bound = self.literal(scope, SCALAR, self.rng.randint(-1, 2))
        return self.add(scope, "Less", [total, bound], [FLAG]).results[0]

    # Statements, which give their new values

    def unary(self, scope):
        op_type = self.rng.choice(["Neg", "Abs", "Sin", "Tanh", "Relu"])
        return self.add(scope, op_type, [self.pick(scope)]).outputs

    def binary(self, scope):
        op_type = self.rng.choice(["Add", "Sub", "Sub", "Maximum"])
        inputs = [self.pick(scope), self.rng.choice(scope.values + scope.outer)]
        self.rng.shuffle(inputs)
        return self.add(scope, op_type, inputs).outputs

    def constant(self, scope):
        elements = [self.rng.randint(-8, 8) / 4 for _ in range(TENSOR.element_count)]
        return [self.literal(scope, TENSOR, elements)]

    def foldable(self, scope):
        product = self.add(scope, "Mul", self.constant(scope) + self.constant(scope))
        return self.add(scope, "Neg", [product]).outputs

    def copy(self, scope):
        op_type = self.rng.choice(["Identity", "Identity", "MemcpyAsync"])
        inputs = self.picks(scope, 2 if self.chance(0.2) else 1)
        return self.add(scope, op_type, inputs, [TENSOR] * len(inputs)).outputs

    def duplicate(self, scope):
        inputs = [self.pick(scope), *self.unary(scope)]
        return [self.add(scope, "Sub", inputs).results[0] for _ in range(2)]

    def reshape(self, scope):
        value = self.pick(scope)
        for desc in ge.Descriptor.plain(TENSOR.dtype, (3, 4)), TENSOR:
            dims = INDEX.changed(shape=[len(desc.shape)])
            shape = self.literal(scope, dims, desc.shape)
            value = self.add(scope, "Reshape", [value, shape], [desc]).results[0]
        return [value]

    def in_place(self, scope):
        if self.chance(0.3):
            inputs = [self.pick(scope)]
            return self.add(scope, "Sin", inputs, _input_mutable=True).outputs
        marks = {"reuse_input": True, "reuse_input_index": self.rng.randrange(2)}
        desc = TENSOR.with_details({k: ge.to_attribute(v) for k, v in marks.items()})
        return self.add(scope, "Sub", self.picks(scope, 2), [desc]).outputs

    def placed(self, scope):
        marks = self.rng.choice(
            [
                {"continuous_input": True},
                {"continuous_output": True},
                {"is_atomic_node": True, "atomic_output_index": [0]},
            ]
        )
        return self.add(scope, "Neg", [self.pick(scope)], **marks).outputs

    def vendor_op(self, scope):
        inputs = self.picks(scope, self.upto(2))
        return self.add(scope, "Vendor", inputs, mode=self.rng.randrange(2)).outputs

    def live_merge(self, scope):
        return self.merge(scope, self.picks(scope, 2))

    def cast(self, scope, value, dtype):
        desc = ge.Descriptor.of(value.type).changed(dtype=dtype)
        return self.add(scope, "Cast", [value], [desc], dst_type=dtype).results[0]

    def trans_data(self, scope, value, target):
        old = ge.Descriptor.of(value.type)
        new = replace(old, format=ge.Format(target), shape=STORED_SHAPES[target])
        formats = {"src_format": old.format.name, "dst_format": target}
        return self.add(scope, "TransData", [value], [new], **formats).results[0]

    def restored(self, scope, value):
        value = self.trans_data(scope, value, "NCHW")
        is_cast = value.type != TENSOR.type
        return self.cast(scope, value, TENSOR.dtype) if is_cast else value

    def sibling_conversions(self, scope):
        head = self.pick(scope)
        half = self.cast(scope, head, ge.DataType.FLOAT16)
        results = []
        for _ in range(self.rng.randint(2, 3)):
            source = self.rng.choice([head, half])
            target = self.rng.choice(["NC1HWC0", "NC1HWC0", "NHWC"])
            stored = self.trans_data(scope, source, target)
            computed = self.add(scope, self.rng.choice(["Neg", "Abs"]), [stored])
            results.append(self.restored(scope, computed.results[0]))
        if self.chance(0.3):
            results.append(self.cast(scope, half, TENSOR.dtype))
        return self.add(scope, "AddN", results, N=len(results)).outputs

    def inverse_conversions(self, scope):
        value = self.pick(scope)
        if self.chance(0.5):
            dtype = self.rng.choice([ge.DataType.FLOAT16, ge.DataType.DOUBLE])
            return [self.cast(scope, self.cast(scope, value, dtype), TENSOR.dtype)]
        target = self.rng.choice(["NC1HWC0", "NHWC"])
        return [self.restored(scope, self.trans_data(scope, value, target))]

    # Variables, each of whose uses waits for the one before

    def order(self, variable, first, last=None):
        if variable.last_use and not (self.ambiguous and self.chance(0.5)):
            first.wait_for(variable.last_use)
        variable.last_use = last or first

    def read(self, scope, variable, value):
        node = self.add(scope, "Add", [value, variable.reference])
        self.order(variable, node)
        return node.results[0]

    def use_variable(self, scope):
        if not scope.variables:
            return self.binary(scope)
        variable = self.rng.choice(scope.variables)
        if self.chance(0.6):
            op_type = self.rng.choice(["Assign", "AssignAdd", "AssignSub"])
            inputs = [variable.reference, self.pick(scope)]
            self.order(variable, self.add(scope, op_type, inputs))
        if scope.pivot is None and self.chance(0.3):
            snapshot = self.add(scope, "Identity", [variable.reference])
            self.order(variable, snapshot)
            return snapshot.outputs
        return [self.read(scope, variable, self.pick(scope))]

    def some_variables(self, scope):
        return [variable for variable in scope.variables if self.chance(0.4)]

    def after_variables(self, scope, value):
        """A value that is ready only once the scope is done with its variables."""
        for variable in scope.variables:
            value = self.read(scope, variable, value)
        return value

    # Control flow with subgraphs

    def subgraph(self, parent, descs):
        builder = GraphBuilder(self.name("graph"), is_subgraph=True)
        data = [builder.data(desc, name=self.name("data")) for desc in descs]
        return Scope(builder, parent.depth + 1, [node.results[0] for node in data])

    def holder(self, scope, op_type, selector, branch_count):
        arguments = self.picks(scope, self.upto(2))
        variables = self.some_variables(scope)
        inputs = [*selector, *arguments, *(v.reference for v in variables)]
        result_count = self.upto(2)
        builders = []
        for _ in range(branch_count):
            inner = self.subgraph(scope, [ge.Descriptor.of(v.type) for v in inputs])
            end = len(selector) + len(arguments)
            inner.variables = [Variable(value) for value in inner.values[end:]]
            inner.values = inner.values[len(selector) : end]
            self.fill(inner, self.rng.randint(0, 3))
            inner.builder.output(self.picks(inner, result_count))
            builders.append(inner.builder)
        outputs = [TENSOR] * result_count
        node = self.add(scope, op_type, inputs, outputs, subgraphs=builders)
        for variable in variables:
            self.order(variable, node)
        return node.outputs

    def call(self, scope):
        return self.holder(scope, "PartitionedCall", [], 1)

    def branches(self, scope):
        predicate = self.predicate(scope)
        if self.chance(0.65):
            op_type = self.rng.choice(["If", "If", "StatelessIf", "_If"])
            return self.holder(scope, op_type, [predicate], 2)
        index = self.cast(scope, predicate, INDEX.dtype)
        if self.chance(0.5):
            offset = self.literal(scope, INDEX, self.rng.randint(-1, 2))
            index = self.add(scope, "Add", [index, offset]).results[0]
        return self.holder(scope, "Case", [index], self.rng.randint(2, 3))

    def goes_on(self, scope, counter):
        trips = self.literal(scope, INDEX, self.rng.choice([0, 1, 2, 2, 3]))
        return self.add(scope, "Less", [counter, trips], [FLAG])

    def incremented(self, scope, counter):
        return self.add(scope, "Add", [counter, self.literal(scope, INDEX, 1)])

    def while_loop(self, scope):
        carried = self.picks(scope, self.upto(3))
        descs = [INDEX] + [TENSOR] * len(carried)
        condition, body = self.subgraph(scope, descs), self.subgraph(scope, descs)
        goes_on = self.goes_on(condition, condition.values[0])
        condition.builder.output([goes_on], bind=False)

        counter = self.incremented(body, body.values.pop(0))
        arguments = list(body.values)
        self.fill(body, self.rng.randint(0, 3))
        results = [a if self.chance(0.25) else self.pick(body) for a in arguments]
        body.builder.output([counter, *results])

        op_type = self.rng.choice(["While", "While", "StatelessWhile", "_While"])
        inputs = [self.literal(scope, INDEX, 0), *carried]
        subgraphs = [condition.builder, body.builder]
        return self.add(scope, op_type, inputs, descs, subgraphs=subgraphs).outputs[1:]

    # TensorFlow 1 control flow

    def switch(self, scope, value, predicate, op_type="Switch"):
        desc = ge.Descriptor.of(value.type)
        return self.bare(scope, op_type, [value, predicate], [desc, desc])

    def merge(self, scope, inputs):
        op_type = "StreamMerge" if self.chance(0.2) else "Merge"
        node = self.bare(scope, op_type, inputs, [TENSOR, INDEX])
        scope.nodes.append(node)
        return node.outputs[:1]

    def switch_and_merge(self, scope):
        predicate = self.predicate(scope)
        values = [predicate, *self.picks(scope, self.upto(2))]
        switches = [self.switch(scope, value, predicate) for value in values]
        variables = self.some_variables(scope)
        references = [
            self.switch(scope, v.reference, predicate, "RefSwitch") for v in variables
        ]
        sides = []
        for port in range(2):
            side = Scope(
                scope.builder,
                scope.depth + 1,
                values=[node.results[port] for node in switches[1:]],
                outer=scope.values + scope.outer,
                pivot=self.bare(scope, "Identity", [switches[0].results[port]]),
                variables=[Variable(node.results[port]) for node in references],
            )
            self.fill(side, self.rng.randint(0, 3))
            sides.append(side)
        ends = [self.after_variables(side, self.pick(side)) for side in sides]
        merged = [*self.merge(scope, ends)]
        for variable, node in zip(variables, references, strict=True):
            self.order(variable, node, ge.producer(merged[0]))
        if self.chance(0.3):
            merged += self.merge(scope, [self.pick(side) for side in sides])
        return merged

    def frame_loop(self, scope):
        frame = self.name("frame")

        def enter(value, is_constant, op_type="Enter"):
            marks = {"frame_name": frame, "is_constant": is_constant}
            return self.bare(scope, op_type, [value], **marks)

        starts = [self.literal(scope, INDEX, 0), *self.picks(scope, self.upto(2))]
        merges = []
        for start in starts:
            # The second input is a placeholder for the edge back.
            inputs = [enter(start, False)] * 2
            outputs = [ge.Descriptor.of(start.type), INDEX]
            merges.append(self.bare(scope, "Merge", inputs, outputs))
        header = Scope(scope.builder, scope.depth + 1, [], pivot=merges[0])
        condition = self.bare(scope, "LoopCond", [self.goes_on(header, merges[0])])
        switches = [self.switch(scope, m.results[0], condition) for m in merges]
        exits = [self.bare(scope, "Exit", [node.results[0]]) for node in switches[1:]]

        variables = self.some_variables(scope)
        references = [enter(v.reference, True, "RefEnter") for v in variables]
        for variable, node in zip(variables, references, strict=True):
            self.order(variable, node, exits[0])
        invariants = self.picks(scope, self.rng.randint(0, 2))
        body = Scope(
            scope.builder,
            scope.depth + 1,
            values=[node.results[1] for node in switches[1:]],
            outer=[enter(value, True).results[0] for value in invariants],
            pivot=self.bare(scope, "Identity", [switches[0].results[1]]),
            variables=[Variable(node.results[0]) for node in references],
        )
        counter = self.incremented(body, body.pivot)
        self.fill(body, self.rng.randint(0, 3))
        ends = self.picks(body, len(exits))
        ends[0] = self.after_variables(body, ends[0])
        for merge, end in zip(merges, [counter, *ends], strict=True):
            merge.set_input(1, self.bare(scope, "NextIteration", [end]).results[0])
        scope.nodes += exits
        return [node.results[0] for node in exits]
