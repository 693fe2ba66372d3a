"""Pairs the inputs and outputs of two forms of a model, or says how they differ."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from xdsl_ge.analysis.interface import default_of, model_inputs, model_results
from xdsl_ge.analysis.shapes.infos import shapes_agree
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, counted, listing, quote
from xdsl_ge.dialects.ge.descriptor import UNRANKED
from xdsl_ge.interpreters.runner import RunOptions

_FLOATS = {ge.DataType.FLOAT, ge.DataType.FLOAT16}
"""An output may be either, since a float16 model is judged by a float32 run."""

_Ports = Mapping[str, ge.Descriptor]


def _inputs(root: ge.Graph) -> _Ports:
    return {node.node_name: node.output_desc(0) for node in model_inputs(root)}


def _outputs(root: ge.Graph) -> _Ports:
    return {result.name: result.desc for result in model_results(root)}


def paired_outputs(first: ge.Graph, second: ge.Graph) -> dict[str, str]:
    """
    The second's name for each output of the first. Raises `GeError` unless the two
    take the same inputs and give the same outputs.
    """
    ours, theirs = _outputs(first), _outputs(second)
    names = dict(zip(ours, ours, strict=True))
    # Not every format keeps the outputs' names, and then their order counts.
    if len(ours) == len(theirs) and (_are_numbered(ours) or _are_numbered(theirs)):
        names = dict(zip(ours, theirs, strict=True))
        theirs = dict(zip(ours, theirs.values(), strict=True))
    frozen = _frozen(first, second)
    inputs = {name: x for name, x in _inputs(first).items() if name not in frozen}
    problems = [
        *_differences("input", inputs, _inputs(second)),
        *_differences("output", ours, theirs),
    ]
    if problems:
        raise GeError(f"the models cannot be compared: {'; '.join(problems)}")
    if not names:
        raise GeError("the models cannot be compared: they have no outputs")
    return names


def _frozen(first: ge.Graph, second: ge.Graph) -> set[str]:
    """The inputs with a default, which a compile has made constants."""
    names = {node.node_name for node in model_inputs(first) if default_of(node)}
    return names - _inputs(second).keys()


def without_frozen(
    options: RunOptions, first: ge.Graph, second: ge.Graph
) -> RunOptions:
    """The options of the first model's run, for the second."""
    frozen = _frozen(first, second)
    inputs = {name: x for name, x in options.inputs.items() if name not in frozen}
    shapes = {name: x for name, x in options.shapes.items() if name not in frozen}
    return replace(options, inputs=inputs, shapes=shapes)


def _are_numbered(ports: _Ports) -> bool:
    return all(name == f"output_{i}" for i, name in enumerate(ports))


def _differences(role: str, first: _Ports, second: _Ports) -> Iterator[str]:
    if len(first) != len(second):
        yield f"the first has {counted(len(first), role)} and the second {len(second)}"
    for which, ours, theirs in (("first", first, second), ("second", second, first)):
        if only := [quote(name) for name in ours if name not in theirs]:
            noun = role + "s" * (len(only) > 1)
            yield f"only the {which} has the {noun} {listing(only)}"
    for name, one in first.items():
        other = second.get(name)
        if other is not None and not _are_alike(one, other, role == "output"):
            how = f"{one} in the first and {other} in the second"
            yield f"{role} {quote(name)} is {how}"


def _are_alike(one: ge.Descriptor, other: ge.Descriptor, is_output: bool) -> bool:
    """A size may be dynamic in one of them, and inference may have named the axes."""
    dtypes, shapes = {one.dtype, other.dtype}, (one.shape, other.shape)
    formats = {one.format.name, other.format.name} - {"ND"}
    return (
        (len(dtypes) == 1 or (is_output and dtypes == _FLOATS))
        and (UNRANKED in shapes or shapes_agree(*shapes))
        and (len(formats) < 2 or not (one.is_reformatted or other.is_reformatted))
    )


def static_input_shapes(*roots: ge.Graph) -> dict[str, tuple[int, ...]]:
    """Those that any of the models fixes."""
    return {
        name: desc.shape
        for root in roots
        for name, desc in _inputs(root).items()
        if desc.element_count is not None
    }
