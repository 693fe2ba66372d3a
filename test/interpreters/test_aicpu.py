"""The simulated device, and the pass when any step on it fails."""

import itertools

import pytest
from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.dialects.diagnostics import handle_diagnostics
from xdsl_ge.interpreters.aicpu import DeviceMemory, SimulatedAicpu
from xdsl_ge.interpreters.device import BlockCopy, DeviceError
from xdsl_ge.tools import api
from xdsl_ge.transforms.aicpu_constant_folding import (
    AicpuConstantFoldingPass,
    fold_constants,
)

GRAPH = """
ge.graph "main" {
  %ready = ge.NoOp() -> !ge.control
  %x = ge.Const() {value = dense<[1, 2, 3]> : tensor<3xi32>}
  %y = ge.Const() {value = dense<[2]> : tensor<1xi32>}
  %out, %idx = ge.ListDiff(%x, %y) after(%ready) -> (tensor<?xi32>, tensor<?xi32>)
  ge.NetOutput(%out, %idx)
}
"""
BEFORE = api.to_text(api.parse(GRAPH))


def fold(device) -> tuple[ModuleOp, list[str]]:
    module, remarks = api.parse(GRAPH), []
    with handle_diagnostics(remarks.append):
        fold_constants(module, device, AicpuConstantFoldingPass(max_bytes=2**20))
    return module, [remark.message for remark in remarks]


class Faulty:
    """Fails one call of the host's, either before or after the call has its effect."""

    def __init__(self, step, is_late):
        self.device = SimulatedAicpu(1000)
        self.supports, self.free_all = self.device.supports, self.device.free_all
        self.left, self.is_late, self.failed = step, is_late, None

    def __getattr__(self, name):
        def call(*arguments):
            self.left -= 1
            if self.left != -1:
                return getattr(self.device, name)(*arguments)
            if self.is_late:
                getattr(self.device, name)(*arguments)
            self.failed = name
            raise DeviceError("injected")

        return call


@pytest.mark.parametrize("is_late", [False, True])
def test_a_fault_at_any_step_leaves_the_graph_and_an_empty_device(is_late):
    failed = set()
    for step in itertools.count():
        faulty = Faulty(step, is_late)
        module, remarks = fold(faulty)
        assert (faulty.device.memory.used, faulty.device.memory.sizes) == (0, {})
        if faulty.failed is None:
            break
        failed.add(faulty.failed)
        assert api.to_text(module) == BEFORE
        assert remarks == ['node "out": not folded: injected']
    assert remarks == ['node "out": folded']
    assert failed == {"allocate", "write", "launch_op", "read", "launch_copy", "free"}


def test_a_device_that_fills_up_at_any_step_is_left_empty():
    # The inputs and two summaries, and two results with their shapes, held twice.
    needed = 16 + 2 * 32 + 2 * 2 * (8 + 8)
    for capacity in range(0, needed + 1, 4):
        device = SimulatedAicpu(capacity)
        module, (remark,) = fold(device)
        assert not device.memory.sizes
        assert ("the device is full" in remark) == (capacity < needed)
        assert (api.to_text(module) == BEFORE) == (capacity < needed)


def test_the_values_come_from_the_device():
    class Reversing(SimulatedAicpu):
        def write(self, address, data):
            super().write(address, data[4:] + data[:4])

    assert "dense<[3, 1]>" in api.to_text(fold(Reversing(1000))[0])


def test_a_result_that_does_not_match_its_shape_is_not_used():
    class Short(SimulatedAicpu):
        def read(self, address, size):
            data = super().read(address, size)
            return data[:4] if data == b"\1\0\0\0\3\0\0\0" else data

    module, (remark,) = fold(Short(1000))
    assert "the device gave 4 bytes for 2xi32" in remark
    assert api.to_text(module) == BEFORE


def test_memory_checks_each_access():
    memory = DeviceMemory(8)
    block, freed = memory.allocate(4), memory.allocate(4)
    memory.free(freed)
    assert memory.allocate(4) != freed
    memory.write(block, b"abc")
    memory.write(block, b"x")
    assert memory.read(block, 3) == b"xbc"
    for reason, access, arguments in [
        ("needs 1 byte more, and 0 of 8 are free", memory.allocate, [1]),
        ("cannot allocate -1", memory.allocate, [-1]),
        ("whose block has 4", memory.write, [block, b"12345"]),
        ("whose block has 4", memory.read, [block, 5]),
        ("nothing was written", memory.read, [block, 4]),
        ("no block starts", memory.read, [freed, 1]),
        ("no block starts", memory.free, [freed]),
        ("no block starts", memory.free, [block + 1]),
    ]:
        with pytest.raises(DeviceError, match=reason):
            access(*arguments)


def test_the_copy_launch_frees_its_sources():
    device = SimulatedAicpu(8)
    source, target = device.allocate(2), device.allocate(2)
    device.write(source, b"ab")
    device.launch_copy([BlockCopy(source, target, 2)])
    assert (device.read(target, 2), list(device.memory.sizes)) == (b"ab", [target])
