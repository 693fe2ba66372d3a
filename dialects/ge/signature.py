"""The inputs and outputs that an op type takes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from xdsl_ge.dialects.diagnostics import counted


class PortList(NamedTuple):
    """Port names in order, as in `"x ?bias"`: `?` is optional and `*` variadic."""

    names: tuple[str, ...]
    least: int
    most: int | None

    @staticmethod
    def parse(text: str) -> PortList:
        names = tuple(text.split())
        least = sum(name[0] not in "?*" for name in names)
        return PortList(names, least, None if "*" in text else len(names))

    def takes(self, count: int) -> bool:
        return self.least <= count and (self.most is None or count <= self.most)

    def describe(self, noun: str) -> str:
        if not self.names:
            return f"no {noun}s"
        if self.most is None:
            amount = f"at least {counted(self.least, noun)}"
        elif self.most == self.least:
            amount = counted(self.most, noun)
        else:
            amount = f"{self.least} to {self.most} {noun}s"
        return f"{amount} ({', '.join(self.names)})"


class Signature(NamedTuple):
    inputs: PortList
    outputs: PortList

    def misfit(self, inputs: int, absent: Sequence[int], outputs: int) -> str | None:
        """What is wrong with a node that has these ports, if anything."""
        # GE pads the inputs of some ops with absent ones, which count for nothing.
        for port in reversed(absent):
            if port != inputs - 1:
                break
            inputs -= 1
        if not self.inputs.takes(inputs):
            return f"takes {self.inputs.describe('input')}, but has {inputs}"
        if self.inputs.most is not None and absent and absent[0] < self.inputs.least:
            return f"needs input {absent[0]} ({self.inputs.names[absent[0]]})"
        if not self.outputs.takes(outputs):
            return f"gives {self.outputs.describe('output')}, but has {outputs}"
        return None
