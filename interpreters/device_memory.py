"""A device's memory: addressed blocks within a capacity, with every access checked."""

from xdsl_ge.dialects.diagnostics import counted
from xdsl_ge.interpreters.device import DeviceError

_FIRST_ADDRESS, _ALIGNMENT = 0x1000, 64


class DeviceMemory:
    """
    No address is given out twice, so a stale one is always caught. A block refers to
    the immutable bytes that were written to it, so moving a whole block costs nothing.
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
        return DeviceError(
            f"{access} of {counted(size, 'byte')} at {address:#x}, "
            f"whose block has {room}"
        )
