"""Our conversions of float16 give numpy's bits."""

import numpy as np
import pytest

from xdsl_ge.interpreters.kernels import prepare_kernel, run_kernel
from xdsl_ge.interpreters.kernels.float16 import converted
from xdsl_ge.tools.api import GraphBuilder

HALVES = np.arange(2**16, dtype=np.uint16).view(np.float16)


def assert_as_numpy(x, dtype):
    with np.errstate(all="ignore"):
        assert converted(x, np.dtype(dtype)).tobytes() == x.astype(dtype).tobytes()


def test_every_float16_is_widened():
    assert_as_numpy(HALVES, np.float32)


@pytest.mark.parametrize("step", [-1, 0, 1])
def test_every_float16_and_every_tie_is_rounded_from_both_sides(step):
    exact = HALVES[:0x7C00].astype(np.float32)
    ties = (exact + np.append(exact[1:], np.float32(2**16))) / 2
    bits = np.concatenate([exact[1:], ties]).view(np.int32) + step
    x = np.append(bits.view(np.float32), np.float32([0, 1e-45, 1e-20]))
    assert_as_numpy(np.stack([x, -x]), np.float16)


@pytest.mark.parametrize("value", [2**16, -1e30, np.inf, np.nan])
def test_what_does_not_fit(value):
    assert_as_numpy(np.float32([1] * 5000 + [value]), np.float16)


def test_a_kernel_that_runs_again_follows_its_inputs():
    """What it keeps of a constant must not stand in for another array at that port."""
    graph, weights = GraphBuilder(), np.full((2, 2), 2, np.float16)
    constant = graph.const(weights)
    node = graph.add("MatMul", [graph.data(constant.output_desc(0)), constant])
    run, stored = prepare_kernel(node), constant.weights.to_numpy()
    buffer = np.empty_like(weights)
    x = np.broadcast_to(buffer, buffer.shape)  # Read-only, but it changes.
    for step, factor in enumerate([stored, stored, stored, weights * 3, stored]):
        buffer[...] = step
        np.testing.assert_array_equal(run([x, factor], 100)[0], x @ factor)


@pytest.mark.parametrize("op", ["Sigmoid", "Erf", "Sub", "Less"])
def test_a_large_tensor_gives_the_same_as_its_parts(op):
    """The large one goes by a table of all values."""
    scalars = [np.float16([[[0.3]]])] * (op in ("Sub", "Less"))

    def apply(x):
        graph, inputs = GraphBuilder(), [*scalars, x]
        return run_kernel(graph.add(op, list(map(graph.const, inputs))), inputs, 2**20)

    parts = np.stack([HALVES[::-1], HALVES, np.roll(HALVES, 5)], axis=1).T
    (whole,), each = apply(parts), [apply(part)[0].ravel() for part in parts]
    np.testing.assert_array_equal(whole.reshape(3, -1), each, strict=True)
