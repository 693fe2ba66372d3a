"""What a node records about its ports beyond the operands' and results' types."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from immutabledict import immutabledict
from xdsl.dialects.builtin import DictionaryAttr
from xdsl.ir import Attribute, Data, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from xdsl_ge.dialects.ge.descriptor import ABSENT_INPUT, NO_DETAILS, Descriptor
from xdsl_ge.dialects.ge.syntax.literals import parse_int64
from xdsl_ge.dialects.ge.syntax.value_parser import ValueParser
from xdsl_ge.dialects.ge.syntax.value_printer import ValuePrinter


@irdl_attr_definition
class ControlType(ParametrizedAttribute, TypeAttribute):
    """The type of a control edge, which carries order and no data."""

    name = "ge.control"


CONTROL = ControlType()

UNTYPED_DETAILS = "details of an absent input need `as` and a type"


class Port(NamedTuple):
    type: Attribute | None
    """How a consumer reads its input, where that differs from the operand's type."""
    details: DictionaryAttr

    @staticmethod
    def for_descriptor(desc: Descriptor, value_type: Attribute | None) -> Port:
        """What must be recorded of `desc`, given the type of the port's value."""
        if value_type is None and desc == ABSENT_INPUT:
            return PLAIN_PORT
        is_same = desc.type is value_type or desc.type == value_type
        if is_same and (desc.port_details is NO_DETAILS or not desc.port_details.data):
            return PLAIN_PORT
        return Port(None if is_same else desc.type, desc.port_details)

    def descriptor(self, value_type: Attribute | None) -> Descriptor:
        if (type := self.type or value_type) is None:
            return ABSENT_INPUT
        return Descriptor.of(type, self.details)

    @staticmethod
    def parse(values: ValueParser, value_type: Attribute | None = None) -> Port:
        """An optional `as TYPE`, and optional details."""
        has_type = values.parser.parse_optional_keyword("as")
        type = values.parse_tensor_type() if has_type else None
        details = values.parse_details(type or value_type)
        return Port(type, details) if type or details.data else PLAIN_PORT

    def format(self, values: ValuePrinter) -> str:
        view = "" if self.type is None else f" as {values.value(self.type)}"
        return view + values.details(self.details)


PLAIN_PORT = Port(None, NO_DETAILS)


@irdl_attr_definition
class Ports(Data[immutabledict[int, Port]]):
    """The ports that say something, by number: `#ge.ports<1 as tensor<4xi8> {...}>`."""

    name = "ge.ports"

    @staticmethod
    def from_ports(ports: Mapping[int, Port]) -> Ports | None:
        telling = {i: port for i, port in ports.items() if port is not PLAIN_PORT}
        return Ports(immutabledict(telling)) if telling else None

    @staticmethod
    def for_descriptors(
        descs: Iterable[Descriptor], value_types: Iterable[Attribute | None]
    ) -> Ports | None:
        """What must be recorded of a node's descriptors, given its values' types."""
        telling: dict[int, Port] = {}
        for i, port in enumerate(map(Port.for_descriptor, descs, value_types)):
            if port is not PLAIN_PORT:
                telling[i] = port
        return Ports(immutabledict(telling)) if telling else None

    @cached_property
    def with_encoding(self) -> list[int]:
        """The ports whose details hold a layout, as only an unranked tensor's may."""
        return [i for i, port in self.data.items() if "encoding" in port.details.data]

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> immutabledict[int, Port]:
        start = parser.pos
        ports = parser.parse_comma_separated_list(
            parser.Delimiter.ANGLE,
            lambda: (parse_int64(parser), Port.parse(ValueParser.of(parser))),
        )
        if len(dict(ports)) < len(ports):
            parser.raise_error("a port is listed twice", start)
        # One spelling for each meaning, so that equal nodes have equal properties.
        if not ports or any(port is PLAIN_PORT for _, port in ports):
            parser.raise_error("expected ports that each have `as` or details", start)
        return immutabledict(ports)

    def print_parameter(self, printer: Printer) -> None:
        values = ValuePrinter()
        texts = [f"{i}{self.data[i].format(values)}" for i in sorted(self.data)]
        printer.print_string(f"<{', '.join(texts)}>")


def absent_among(inputs: Sequence[object]) -> tuple[int, ...]:
    """The ports of the inputs that are None."""
    if all(inputs):
        return ()
    return tuple(port for port, value in enumerate(inputs) if value is None)


@irdl_attr_definition
class AbsentInputs(Data[tuple[int, ...]]):
    """The input ports that have no operand, in rising order: `#ge.absent<1, 3>`."""

    name = "ge.absent"

    def operand_index(self, port: int) -> int | None:
        before = bisect_left(self.data, port)
        return None if self.data[before : before + 1] == (port,) else port - before

    def port(self, operand_index: int) -> int:
        absent = self.data
        return operand_index + bisect_right(
            range(len(absent)), operand_index, key=lambda k: absent[k] - k
        )

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[int, ...]:
        start = parser.pos
        ports = parser.parse_list(parser.Delimiter.ANGLE, lambda: parse_int64(parser))
        if not ports or ports != sorted(set(ports)):
            parser.raise_error("expected ports in rising order", start)
        return tuple(ports)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{', '.join(map(str, self.data))}>")
