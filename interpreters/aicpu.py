"""The simulated AICPU. It loads numpy and the kernels at its first launch."""

from collections.abc import Callable, Sequence

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import counted, printable
from xdsl_ge.interpreters import device
from xdsl_ge.interpreters.device import SUMMARY, BlockCopy, DeviceError, OpTask

_FIRST_ADDRESS, _ALIGNMENT = 0x1000, 64


class DeviceMemory:
    """
    Addressed blocks within a capacity, with every access checked. No address is given
    out twice, so a stale one is always caught. A block refers to the immutable bytes
    that were written to it, so moving a whole block costs nothing.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.used = 0
        self.sizes: dict[int, int] = {}
        """The size of each live block, by its address."""
        self._written: dict[int, bytes] = {}
        self._next_address = _FIRST_ADDRESS

    def shortage(self, size: int) -> DeviceError:
        return DeviceError(
            f"the device is full: it needs {counted(size, 'byte')} more, "
            f"and {self.capacity - self.used} of {self.capacity} are free"
        )

    def allocate(self, size: int) -> int:
        if size < 0:
            raise DeviceError(f"cannot allocate {size} bytes")
        if self.used + size > self.capacity:
            raise self.shortage(size)
        address = self._next_address
        self._next_address += (size // _ALIGNMENT + 1) * _ALIGNMENT
        self.sizes[address] = size
        self.used += size
        return address

    def free(self, address: int) -> None:
        if address not in self.sizes:
            raise self._refusal("free", address, 0)
        self.used -= self.sizes.pop(address)
        self._written.pop(address, None)

    def write(self, address: int, data: bytes) -> None:
        if len(data) > self.sizes.get(address, -1):
            raise self._refusal("write", address, len(data))
        rest = self._written.get(address, b"")[len(data) :]
        self._written[address] = data + rest if rest else data

    def read(self, address: int, size: int) -> bytes:
        if not 0 <= size <= self.sizes.get(address, -1):
            raise self._refusal("read", address, size)
        if size > len(data := self._written.get(address, b"")):
            raise DeviceError(f"read of {address:#x}, where nothing was written")
        return data[:size]

    def _refusal(self, access: str, address: int, size: int) -> DeviceError:
        if (room := self.sizes.get(address)) is None:
            return DeviceError(f"{access} of {address:#x}, where no block starts")
        amount = f"{counted(size, 'byte')} at {address:#x}"
        return DeviceError(f"{access} of {amount}, whose block has {room}")


class SimulatedAicpu:
    """A `Device` that runs on the host. `trace` is given a line for each step."""

    def __init__(
        self, capacity: int, trace: Callable[[str], None] | None = None
    ) -> None:
        self.memory = DeviceMemory(capacity)
        self._trace = trace

    def supports(self, node: ge.Node) -> bool:
        return node.acts_as(ge.Compute)

    def allocate(self, size: int) -> int:
        address = self.memory.allocate(size)
        if self._trace:
            self._trace(f"allocate {counted(size, 'byte')} at {address:#x}")
        return address

    def free(self, address: int) -> None:
        self.memory.free(address)
        if self._trace:
            self._trace(f"free {address:#x}")

    def free_all(self) -> None:
        for address in list(self.memory.sizes):
            self.free(address)

    def write(self, address: int, data: bytes) -> None:
        self.memory.write(address, data)
        if self._trace:
            self._trace(f"copy {counted(len(data), 'byte')} from host to {address:#x}")

    def read(self, address: int, size: int) -> bytes:
        data = self.memory.read(address, size)
        if self._trace:
            self._trace(f"copy {counted(size, 'byte')} from {address:#x} to host")
        return data

    def launch_op(self, task: OpTask) -> None:
        if self._trace:
            op_type = printable(task.node.op_type)
            self._trace(f"launch {op_type}, {task.node.describe()}")
        results = self._compute(task)
        for summary, blocks in zip(task.summaries, results, strict=True):
            fields: list[int] = []
            for block in blocks:
                self.memory.write(address := self.allocate(len(block)), block)
                fields += address, len(block)
            self.memory.write(summary, SUMMARY.pack(*fields))

    def launch_copy(self, copies: Sequence[BlockCopy]) -> None:
        if self._trace:
            self._trace(f"launch the copy of {counted(len(copies), 'block')}")
        for source, target, size in copies:
            self.memory.write(target, self.memory.read(source, size))
            if self._trace:
                amount = counted(size, "byte")
                self._trace(f"copy {amount} from {source:#x} to {target:#x}")
            self.free(source)

    def _compute(self, task: OpTask) -> list[tuple[bytes, bytes]]:
        """The data and the shape of each result."""
        from xdsl_ge.dialects.ge import arrays
        from xdsl_ge.interpreters import kernels

        memory = self.memory
        room = memory.capacity - memory.used
        inputs: list[arrays.Array | None] = [None] * len(task.inputs)
        try:
            for port, tensor in enumerate(task.inputs):
                if tensor is not None:
                    address, desc = tensor
                    data = memory.read(address, desc.byte_count or 0)
                    inputs[port] = arrays.from_bytes(data, desc.dtype, desc.shape)
            outputs = kernels.run_kernel(task.node, inputs, min(task.max_bytes, room))
            return [(arrays.to_bytes(y), device.pack_shape(y.shape)) for y in outputs]
        except kernels.TooLargeError as error:
            if error.size <= task.max_bytes:
                raise memory.shortage(error.size) from error
            too_large = kernels.TooLargeError(error.size, task.max_bytes)
            raise DeviceError(f"{too_large} (max-bytes)") from error
        except (kernels.KernelError, ValueError) as error:
            raise DeviceError(f"the kernel refuses: {error}") from error
