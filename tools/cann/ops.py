"""The op functions of `ge.es`, whose parameters follow each op's signature."""

import inspect
from collections import namedtuple
from collections.abc import Callable, Iterable
from functools import cache, partial
from importlib import import_module
from keyword import kwlist
from types import ModuleType
from typing import Any

from xdsl_ge.analysis.subgraphs import arguments_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.open_op import known_types
from xdsl_ge.dialects.ge.ops.boundary import PARENT_INDEX
from xdsl_ge.dialects.ge.signature import PortDef, Signature
from xdsl_ge.dialects.ge.signature_table import registered_signature
from xdsl_ge.dialects.ge.syntax.binding import bind_in_order, gives_outputs
from xdsl_ge.tools.cann.builder import GraphBuilder, TensorHolder
from xdsl_ge.tools.cann.context import expect
from xdsl_ge.tools.cann.graph import Graph, Node

_TOOLKIT_PACKAGES = ("all", "cv", "math", "nn", "transformer")


def list_plugins() -> list[str]:
    return [*_TOOLKIT_PACKAGES, "custom"]


def get_plugin(name: str) -> ModuleType:
    return import_module(f"ge.es.{name}")


def offer_op_packages(es: ModuleType) -> None:
    def find(name: str) -> ModuleType:
        if name in list_plugins():
            return get_plugin(name)
        # After an AttributeError, `from ge.es import x` would import a package x.
        error = AttributeError if name.startswith("_") else ImportError
        raise error(f"cannot import name {name!r} from 'ge.es'", name="ge.es")

    vars(es)["__getattr__"] = find


def offer_ops(package: ModuleType) -> None:
    """Each package has every known op. A user's own has any other too."""
    is_users = package.__name__.rpartition(".")[2] not in _TOOLKIT_PACKAGES

    def find(name: str) -> Callable[..., Any]:
        if signature := signature_of(name):
            return partial(_call, name, signature)
        if is_users and name[0].isupper():
            return partial(_call_custom, name)
        raise AttributeError(f"{package.__name__} has no op {name}")

    vars(package).update(__getattr__=find, __all__=sorted(known_types()))


def signature_of(op_type: str) -> Signature | None:
    op = ge.NODE_CLASSES.get(op_type)
    return registered_signature(op_type) or (op and op.declared_signature())


@cache
def _parameters(op_type: str) -> inspect.Signature:
    """The inputs, the counts of outputs, the subgraphs, and then the attributes."""
    op: Any = signature_of(op_type)
    counts = [f"{port.name}_num" for port in op.outputs.ports if port.is_variadic]
    places = [*(op.inputs.names or ["owner_builder"]), *counts, *op.subgraphs.names]
    places = [f"in_{name}" if name in kwlist else name for name in places]
    taken = {*places, *kwlist}
    keywords = [f"attr_{name}" if name in taken else name for name in op.attributes]
    parameter = inspect.Parameter
    return inspect.Signature(
        [parameter(k, parameter.POSITIONAL_OR_KEYWORD, default=None) for k in places]
        + [parameter(k, parameter.KEYWORD_ONLY, default=None) for k in keywords]
    )


def _call(op_type: str, op: Signature, /, *args: Any, **keywords: Any) -> Any:
    owner = keywords.pop("owner_builder", None) if op.inputs.ports else None
    try:
        bound = _parameters(op_type).bind(*args, **keywords)
    except TypeError as error:
        raise TypeError(f"{op_type}(): {error}") from None
    bound.apply_defaults()
    given = iter(bound.arguments.values())

    def take(port: PortDef) -> list[Any]:
        argument: Any = next(given)
        if argument is not None:
            return list(argument) if port.is_variadic else [argument]
        if not port.is_optional:
            raise TypeError(f"{op_type}() needs its {port.name}")
        return [None]

    inputs = [x for port in op.inputs.ports for x in take(port)]
    builder = _builder_of(op_type, [*inputs, owner if op.inputs.ports else next(given)])
    while inputs and inputs[-1] is None:
        inputs.pop()
    ports = op.outputs.ports
    counts = [expect(next(given), int) if port.is_variadic else 1 for port in ports]
    built = (graph for port in op.subgraphs.ports for graph in take(port))
    graphs = [expect(graph, Graph).ir.clone() for graph in built]
    node = builder.add_node(op_type, inputs, sum(counts), subgraphs=graphs)
    _bind_subgraphs(node)
    for declared, value in zip(op.attributes.values(), given, strict=True):
        if (value := declared.default if value is None else value) is not None:
            Node(node).set_attr(declared.name, value)
    outputs = (TensorHolder(y, builder) for y in node.outputs)
    results = [
        [next(outputs) for _ in range(count)] if port.is_variadic else next(outputs)
        for port, count in zip(ports, counts, strict=True)
    ]
    if len(results) == 1:
        return results[0]
    record: Any = namedtuple("Outputs", op.outputs.names, rename=True)  # pyright: ignore
    return record(*results)


def _call_custom(op_type: str, /, *args: Any, **attributes: Any) -> TensorHolder:
    builder = _builder_of(op_type, args)
    node = builder.add_node(op_type, [x for x in args if x is not builder])
    for key, value in attributes.items():
        Node(node).set_attr(key, value)
    return TensorHolder(node.results[0], builder)


def _builder_of(op_type: str, arguments: Iterable[object]) -> GraphBuilder:
    for given in arguments:
        if isinstance(given, TensorHolder | GraphBuilder):
            return given.builder if isinstance(given, TensorHolder) else given
    raise TypeError(f"{op_type}() needs a tensor or a builder among its arguments")


def _bind_subgraphs(node: ge.Node) -> None:
    for position, graph in enumerate(node.subgraphs):
        for data in arguments_of(graph):
            # A branch is not given the input that picks it.
            data.set(PARENT_INDEX, data.index + node.acts_as(ge.Conditional))
        output = graph.net_output
        if isinstance(output, ge.NetOutput) and gives_outputs(type(node), position):
            bind_in_order(output)
