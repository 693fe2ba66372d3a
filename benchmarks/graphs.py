"""Large graphs of given shapes. Each function takes about the number of nodes."""

import numpy as np

from xdsl_ge.tools.api import GraphBuilder, ge

F16, F32 = ge.DataType.FLOAT16, ge.DataType.FLOAT
MATRIX = ge.Descriptor.plain(F32, (2, 3))
FLAG = ge.Descriptor.plain(ge.DataType.BOOL, ())
INDEX = ge.Descriptor.plain(ge.DataType.INT32, ())
IMAGE = ge.Descriptor.plain(F16, (1, 20, 4, 4), ge.Format("NCHW"))


def _matrix(number):
    return np.arange(number, number + 6, dtype=np.float32).reshape(2, 3)


def _const(graph, number):
    return graph.const(_matrix(number))


def _pack(graph, node):
    packed = node.output_desc(0).changed(
        shape=(1, 2, 4, 4, 16), format=ge.Format("NC1HWC0")
    )
    formats = {"src_format": "NCHW", "dst_format": "NC1HWC0"}
    return graph.add("TransData", [node], [packed], **formats)


def _cast(graph, node, dtype):
    result = node.output_desc(0).changed(dtype=dtype)
    return graph.add("Cast", [node], [result], dst_type=dtype)


def _loop(graph, number, value):
    """A While with its subgraphs and a constant input: 11 nodes."""
    test = GraphBuilder(f"cond{number}", is_subgraph=True)
    first, _ = test.data(MATRIX), test.data(MATRIX)
    test.output([test.add("Less", [first, _const(test, 2)], [FLAG])], bind=False)
    body = GraphBuilder(f"body{number}", is_subgraph=True)
    body.output([body.add("Relu", [body.data(MATRIX)]), body.data(MATRIX)])
    inputs = [value, _const(graph, -number)]
    return graph.add("While", inputs, [MATRIX, MATRIX], subgraphs=[test, body])


def mixed(nodes):
    """Blocks of 25 nodes, each with work for all five passes."""
    graph = GraphBuilder()
    value, caller, image = graph.data(MATRIX), graph.data(MATRIX), graph.data(IMAGE)
    for block in range(nodes // 25):
        image = graph.add("Relu", [image])
        graph.add(
            "Vendor", [_pack(graph, image), _pack(graph, _cast(graph, image, F32))]
        )
        total = graph.add(
            "Add", [_const(graph, 2 * block), _const(graph, 2 * block + 1)]
        )
        scaled = graph.add("Mul", [value, graph.add("Neg", [total])])
        value = graph.add(
            "Merge", [scaled, graph.add("Relu", [value])], [MATRIX, INDEX]
        )
        value = graph.add("StreamMerge", [value, caller], [MATRIX, INDEX])
        value = graph.add("Relu", [_loop(graph, block, value)])
    graph.output([value, caller])
    return graph.module()


def fanout(nodes):
    """One value that every consumer reads through a TransData, and one wide output."""
    graph = GraphBuilder()
    image = graph.data(IMAGE)
    graph.output([graph.add("Relu", [_pack(graph, image)]) for _ in range(nodes // 2)])
    return graph.module()


def chain(nodes):
    """One long sum that folds to a single constant."""
    graph = GraphBuilder()
    total = _const(graph, 0)
    for number in range(nodes // 2):
        total = graph.add("Add", [total, _const(graph, number + 1)])
    graph.output([graph.add("Mul", [total, graph.data(MATRIX)])])
    return graph.module()


def distinct(nodes):
    """A chain in which no descriptor and no attribute's value occurs twice."""
    graph = GraphBuilder()
    value = graph.data(MATRIX)
    for number in range(nodes):
        desc = ge.Descriptor.plain(F32, (number + 1, 3))
        desc = desc.with_details({"size": ge.to_attribute(12 * number + 12)})
        value = graph.add("Vendor", [value], [desc], step=number)
        read = desc.with_details({"size": ge.to_attribute(12 * number + 13)})
        value.set_input_descs({0: read})
    graph.output([value])
    return graph.module()


def wide(nodes):
    """A merge, a stream merge and an output, each with an input for every node."""
    graph = GraphBuilder()
    inputs = [graph.data(MATRIX) for _ in range(nodes // 2)]
    sums = [graph.add("Relu", [inputs[0]]) for _ in range(nodes // 2)]
    merges = [
        graph.add("Merge", sums + inputs, [MATRIX]),
        graph.add("StreamMerge", inputs + inputs, [MATRIX]),
    ]
    graph.output(merges + sums + inputs)
    return graph.module()


def casts(nodes):
    """One chain of casts between a value and the second of its two TransData."""
    graph = GraphBuilder()
    value = image = graph.add("Relu", [graph.data(IMAGE)])
    for number in range(nodes):
        value = _cast(graph, value, F16 if number % 2 else F32)
    graph.output([_pack(graph, image), _pack(graph, value)])
    return graph.module()


def subgraphs(nodes):
    """A chain of loops, with a subgraph for every five or six nodes."""
    graph = GraphBuilder()
    value = graph.data(MATRIX)
    for number in range(nodes // 11):
        value = _loop(graph, number, value)
    graph.output([value])
    return graph.module()


def backwards(nodes):
    """`mixed`, with each node standing before its producers."""
    module = mixed(nodes)
    block = module.ops.first.block
    for node in list(reversed(block.ops)):
        block.add_op(block.detach_op(node))
    return module


def heavy(megabytes, tensors=5):
    """A few nodes with large weights, some of which fold."""
    graph = GraphBuilder()
    count = megabytes * 10**6 // 4 // tensors
    rng = np.random.default_rng(0)
    weights = [graph.const(rng.random(count, np.float32)) for _ in range(tensors)]
    value = graph.data(weights[0].output_desc(0))
    for number, weight in enumerate(weights):
        factor = graph.add("Neg", [weight]) if number % 2 else weight
        value = graph.add("Mul", [value, factor])
    graph.output([value])
    return graph.module()


def write_onnx_chain(nodes, path):
    """`chain` as an ONNX file, for the peers."""
    import onnx
    from onnx import helper, numpy_helper

    count = nodes // 2
    constants = [numpy_helper.from_array(_matrix(n), f"c{n}") for n in range(count + 1)]
    sums = ["c0", *(f"sum{n}" for n in range(count))]
    ops = [
        helper.make_node("Add", [sums[n], f"c{n + 1}"], [sums[n + 1]])
        for n in range(count)
    ]
    ops.append(helper.make_node("Mul", [sums[-1], "x"], ["y"]))
    x, y = (
        helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, (2, 3)) for n in "xy"
    )
    graph = helper.make_graph(ops, "chain", [x], [y], constants)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
