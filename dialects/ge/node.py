"""The base class of every GE node."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, cast

from xdsl.dialects.builtin import DictionaryAttr, StringAttr, UnknownLoc
from xdsl.ir import Attribute, Block, IRNode, OpResult, Region, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import NoTerminator
from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects.diagnostics import GeError, quote
from xdsl_ge.dialects.ge.attributes import Value, to_attribute, to_attributes, to_python
from xdsl_ge.dialects.ge.declarations import add_accessors
from xdsl_ge.dialects.ge.definition import OpDefinition
from xdsl_ge.dialects.ge.descriptor import Descriptor
from xdsl_ge.dialects.ge.edges import ConnectedOperation, consumers, producer
from xdsl_ge.dialects.ge.marks import ORIGINAL_NAMES
from xdsl_ge.dialects.ge.node_checks import verify_frame, verify_ports, verify_regions
from xdsl_ge.dialects.ge.operands import Result, Results, children, retype
from xdsl_ge.dialects.ge.ports import PLAIN_PORT, AbsentInputs, Port, Ports
from xdsl_ge.dialects.ge.signature import Signature

if TYPE_CHECKING:
    from xdsl_ge.dialects.ge.graph import Graph

_OpT = TypeVar("_OpT", bound="Node")

_NO_PORTS: Mapping[int, Port] = {}
_UNKNOWN_LOCATION = UnknownLoc()

NODE_CLASSES: dict[str, type[Node]] = {}
"""The class of each known op type."""


def refuse_second(what: str, first: object, second: object) -> None:
    """A file that is run again, as in a notebook, may replace its own definition."""
    owner = getattr(first, "__module__", "numpy")
    if first is not None and owner != getattr(second, "__module__", None):
        raise ValueError(f"{what} is defined already, in {owner}")


def has_fusion_marks(attributes: Mapping[str, Attribute]) -> bool:
    """Older compilers give each kernel a scope, and list the nodes that went in it."""
    if "_is_compiled_fusion_op" in attributes:
        return to_python(attributes["_is_compiled_fusion_op"]) is True
    if "fusion_scope" not in attributes:
        return False
    names = attributes.get(ORIGINAL_NAMES)
    listed = None if names is None else to_python(names)
    return isinstance(listed, tuple) and len(set(listed)) > 1


class Node(ConnectedOperation, OpDefinition):
    """
    A node of a GE graph.

    `edges.py` says how its edges are stored. GE's attributes are the op's attributes,
    and all else is in properties, so the two never clash.

    A subclass defines an op type, as `declarations.py` and `definition.py` describe.
    """

    has_subgraphs: ClassVar[bool] = False
    """Whether the op type may hold subgraphs."""
    must_fit: ClassVar[bool] = False
    """Whether a file is refused, where otherwise the open op would carry the node."""
    traits = traits_def(NoTerminator())
    property_types = {
        "name": StringAttr,
        "type": StringAttr,
        "absent": AbsentInputs,
        "inputs": Ports,
        "outputs": Ports,
        "fields": DictionaryAttr,
    }

    def __init_subclass__(
        cls, *, op_type: str | None = None, abstract: bool = False
    ) -> None:
        super().__init_subclass__()
        add_accessors(cls)
        if not abstract:
            op_type = op_type or cls.__name__
            refuse_second(f"the op {op_type}", NODE_CLASSES.get(op_type), cls)
            cls.name, NODE_CLASSES[op_type] = f"ge.{op_type}", cls

    def __init__(
        self,
        name: str,
        inputs: Sequence[SSAValue | None] = (),
        outputs: Sequence[Descriptor | Attribute] = (),
        attributes: Mapping[str, Value] = {},
        *,
        after: Iterable[Node] = (),
        input_descs: Sequence[Descriptor] = (),
        subgraphs: Sequence[Graph] = (),
    ) -> None:
        """None is an absent input. An input's descriptor defaults to its type."""
        descs = [d if isinstance(d, Descriptor) else Descriptor.of(d) for d in outputs]
        types = [desc.type for desc in descs]
        properties = {"name": StringAttr(name)}
        self._set_parts(types, properties, to_attributes(attributes), subgraphs)
        self.operands = [value for value in inputs if value is not None]
        self._set_absent(inputs)
        if recorded := Ports.for_descriptors(descs, types):
            self.properties["outputs"] = recorded
        if input_descs:
            self.set_input_descs(dict(enumerate(input_descs)))
        for node in after:
            self.wait_for(cast(Any, node))

    @classmethod
    def assemble(
        cls,
        result_types: Sequence[Attribute],
        properties: Mapping[str, Attribute],
        attributes: Mapping[str, Attribute],
        subgraphs: Sequence[Graph] = (),
    ) -> Self:
        """A node from finished parts, for readers that connect the operands later."""
        node = cls.__new__(cls)
        node._set_parts(result_types, properties, attributes, subgraphs)
        return node

    def _set_parts(
        self,
        result_types: Sequence[Attribute],
        properties: Mapping[str, Attribute],
        attributes: Mapping[str, Attribute],
        subgraphs: Sequence[Graph],
    ) -> None:
        """What xDSL's constructor does, less the parts that no node has."""
        self.operands = ()
        self.results = Results([Result(t, self, i) for i, t in enumerate(result_types)])
        self.properties, self.attributes = dict(properties), dict(attributes)
        self.location = _UNKNOWN_LOCATION
        if subgraphs:
            self.add_region(Region(Block(subgraphs)))

    # Identity

    @property
    def node_name(self) -> str:
        return self.properties["name"].data  # pyright: ignore

    @node_name.setter
    def node_name(self, name: str) -> None:
        self.properties["name"] = StringAttr(name)

    @property
    def op_type(self) -> str:
        """GE's name for the node's type, such as `Conv2D`."""
        return self.name[len("ge.") :]

    @property
    def definition(self) -> type[Node]:
        """
        Which op this is: the class that says what the node does. It is the wrapped
        op's for a FrameworkOp, and the open op for a node that GE fused from several.
        """
        return type(self)

    if not TYPE_CHECKING:
        definition = property(type, doc=definition.__doc__)  # The same, but in C.

    def acts_as(self, *classes: type[Node]) -> bool:
        """Whether the node's `definition` is one of these, or a subclass."""
        return issubclass(self.definition, classes)

    @property
    def unwrapped(self) -> Node:
        """The node as an instance of its `definition`, to read and not to edit."""
        return self

    def as_op(self, op: type[_OpT]) -> _OpT:
        """`unwrapped`, typed as an op that the node `acts_as`: for its accessors."""
        if not self.acts_as(op):
            raise GeError(f"it is a {self.real_type}, and no {op.__name__}", self)
        return cast(_OpT, self.unwrapped)

    @property
    def real_type(self) -> str:
        """The op's name for people, such as the type that a FrameworkOp wraps."""
        return self.op_type

    @property
    def is_fused(self) -> bool:
        """Whether GE made it of several nodes. It has the type of the first."""
        return has_fusion_marks(self.attributes)

    @property
    def graph(self) -> Graph:
        block = self.parent
        return block and block.parent and block.parent.parent  # pyright: ignore

    @property
    def subgraphs(self) -> list[Graph]:
        if not self.regions:
            return []
        return children(self)  # pyright: ignore[reportReturnType]

    def describe(self) -> str:
        name = self.properties.get("name")
        text = f"node {quote(name.data)}" if isinstance(name, StringAttr) else self.name
        graph = self.parent_op()
        if graph is not None and isinstance(graph.parent_op(), Node):
            return f"{text} in {self.graph.describe()}"
        return text

    def misfit(self, signature: Signature) -> str | None:
        """What is wrong with the node's ports for an op of this signature, if so."""
        ports = len(self.inputs), self.absent_ports, self.output_count
        return signature.port_mismatch(*ports)

    # Attributes

    def get(self, key: str, default: Value | None = None) -> Value | None:
        """An attribute as a Python value."""
        attribute = self.attributes.get(key)
        return default if attribute is None else to_python(attribute)

    def set(self, key: str, value: Value) -> None:
        self.attributes[key] = to_attribute(value)

    def unset(self, key: str) -> None:
        """Removes an attribute, if the node has it."""
        self.attributes.pop(key, None)

    def attribute_values(self) -> dict[str, Value]:
        """All the attributes that are set, as Python values."""
        return {key: to_python(value) for key, value in self.attributes.items()}

    def is_marked(self, key: str) -> bool:
        """Whether the node has the attribute, and it is true."""
        return key in self.attributes and self.get(key) is True

    # Edits of ports, which keep the descriptors right

    def set_input(self, port: int, value: SSAValue) -> None:
        """Redirects a connected input. The port keeps its descriptor."""
        self.set_inputs({port: value})

    def set_inputs(self, values: Mapping[int, SSAValue]) -> None:
        """`set_input` for several ports, which is quicker where types change."""
        kept: dict[int, Descriptor] = {}
        for port, value in values.items():
            index, old = self._operand_index(port), self.input(port)
            if index is None or old is None:
                raise GeError(f"input {port} is not connected", self)
            if value.type is not old.type and value.type != old.type:
                kept[port] = self.input_desc(port)
            self.set_operand(index, value)
        if kept:
            self.set_input_descs(kept)

    def reconnect(
        self, inputs: Sequence[SSAValue | None], descs: Sequence[Descriptor]
    ) -> None:
        """Replaces all data inputs and their descriptors. Control edges stay."""
        controls = self.operand_values[len(self.data_operands) :]
        self.operands = [*(value for value in inputs if value is not None), *controls]
        self.properties.pop("inputs", None)
        self._set_absent(inputs)
        self.set_input_descs(dict(enumerate(descs)))

    def drop_output(self, *ports: int) -> None:
        """Removes outputs that nothing reads. The later ones move up."""
        gone = frozenset(ports)
        descs = [
            desc for port, desc in enumerate(self.output_descs) if port not in gone
        ]
        self.results = Results(r for r in self.results if r.index not in gone)
        for index, result in enumerate(self.results):
            result.index = index
        self.properties.pop("outputs", None)
        self.set_output_descs(dict(enumerate(descs)))

    # Descriptors

    def ports(self, side: str) -> Mapping[int, Port]:
        """The `inputs` or `outputs` that say more than their values' types."""
        if side not in self.properties:
            return _NO_PORTS
        return self.properties[side].data  # pyright: ignore

    def input_desc(self, port: int) -> Descriptor:
        """How the node reads an input. In real graphs the producer may disagree."""
        value = self.input(port)
        if value is not None and "inputs" not in self.properties:
            return Descriptor.of(value.type)
        recorded = self.ports("inputs").get(port, PLAIN_PORT)
        return recorded.descriptor(None if value is None else value.type)

    def reshapes_input(self, port: int) -> bool:
        """Whether the node reads an input in another shape or type than it is given."""
        value, read = self.input(port), self.input_desc(port)
        if value is None or read.type is value.type:
            return False
        given = Descriptor.of(value.type)
        is_open = read.element_count is None
        keeps_shape = is_open or read.shape == given.shape
        return read.dtype is not given.dtype or not keeps_shape

    def output_desc(self, port: int) -> Descriptor:
        if "outputs" not in self.properties:
            return Descriptor.of(self.results[port].type)
        recorded = self.ports("outputs").get(port, PLAIN_PORT)
        return Descriptor.of(self.results[port].type, recorded.details)

    @property
    def output_descs(self) -> list[Descriptor]:
        return [self.output_desc(port) for port in range(self.output_count)]

    def set_input_desc(self, port: int, desc: Descriptor) -> None:
        if not self.has_input(port):
            raise GeError(f"it has no input {port}", self)
        self.set_input_descs({port: desc})

    def set_output_desc(
        self, port: int, desc: Descriptor, *, keep_readers: bool = False
    ) -> None:
        """
        Retypes an output in place. A consumer that read the old type now reads the new
        one, unless `keep_readers` is set. One that read it `as` another keeps that.
        """
        self.set_output_descs({port: desc}, keep_readers=keep_readers)

    def set_output_descs(
        self, descs: Mapping[int, Descriptor], *, keep_readers: bool = False
    ) -> None:
        """`set_output_desc` for several ports at once."""
        readers: dict[Node, dict[int, Descriptor]] = {}
        for port, desc in descs.items():
            if not 0 <= port < self.output_count:
                raise GeError(f"it has no output {port}", self)
            value, old = self.results[port], self.output_desc(port)
            if desc.type is value.type and desc.layout is old.layout:
                continue
            for reader, at in consumers(value):
                read = reader.input_desc(at)
                follows = (read.type, read.layout) == (old.type, old.layout)
                if follows and not keep_readers:
                    read = replace(desc, details=_details_for(read, desc))
                readers.setdefault(cast(Any, reader), {})[at] = read
            retype(value, desc.type)
        ports = {i: Port.for_descriptor(d, d.type) for i, d in descs.items()}
        self._update_ports("outputs", ports)
        for reader, changed in readers.items():
            reader.set_input_descs(changed)

    def set_input_descs(self, descs: Mapping[int, Descriptor]) -> None:
        """Sets several at once, since each call takes time in the number of ports."""
        ports: dict[int, Port] = {}
        for port, desc in descs.items():
            value = self.input(port)
            ports[port] = Port.for_descriptor(desc, value and value.type)
        self._update_ports("inputs", ports)

    def _update_ports(self, side: str, changed: Mapping[int, Port]) -> None:
        old = self.ports(side)
        for i, port in changed.items():
            if port != old.get(i, PLAIN_PORT):
                break
        else:
            return
        if (ports := Ports.from_ports({**old, **changed})) is None:
            self.properties.pop(side, None)
        else:
            self.properties[side] = ports

    # xDSL's hooks

    def verify(self, verify_nested_ops: bool = True) -> None:
        # xDSL's own checks are about blocks and terminators, and would double the time.
        try:
            self.verify_properties()
            node: Any = self
            verify_frame(node)
            verify_ports(node)
            if self.regions:
                verify_regions(node)
                if verify_nested_ops:
                    for subgraph in self.subgraphs:
                        subgraph.verify()
            self.verify_node()
        except VerifyException as error:
            self.emit_error(str(error), error)

    def erase(self, safe_erase: bool = True, drop_references: bool = True) -> None:
        # xDSL makes a stand-in for each result, even where no reader would get it.
        if self.parent is None and drop_references and not self.is_used:
            self.drop_all_references()
        else:
            super().erase(safe_erase, drop_references)

    def is_ancestor(self, op: IRNode) -> bool:
        # A block asks this of each op that it is given. xDSL would climb the module.
        return super().is_ancestor(op) if self.regions else op is self

    def verify_node(self) -> None:
        """What an op type checks beyond its signature."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        from xdsl_ge.dialects.ge.syntax.parser import GraphParser

        return cast(Self, GraphParser(parser).parse_lone_node(cast(Any, cls)))

    def print(self, printer: Printer) -> None:
        from xdsl_ge.dialects.ge.syntax.printer import GraphPrinter

        GraphPrinter(printer).print_lone_node(cast(Any, self))


def _details_for(old: Descriptor, new: Descriptor) -> DictionaryAttr:
    """The details of `old`, less those that restate what `new` changes."""
    if not old.details.data:
        return old.details
    return old.changed(dtype=new.dtype, shape=new.shape, format=new.format).details


def descriptor_of(value: SSAValue) -> Descriptor:
    """The producer's descriptor of a data value."""
    return producer(value).output_desc(cast(OpResult, value).index)
