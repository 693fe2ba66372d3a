"""What a root graph says about the model as a whole, and about its compile."""

from typing import NamedTuple

from xdsl_ge.analysis.interface import Result, model_inputs, model_results
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.attributes import NamedAttrs

_DYNAMIC_AIPP = 2
_IMAGE_FORMATS = {
    1: ("YUV420SP_U8", 12),
    2: ("XRGB8888_U8", 32),
    3: ("RGB888_U8", 24),
    4: ("YUV400_U8", 8),
}
"""The name of each `input_format` in GE's insert_op.proto, and its bits to a pixel."""


class Aipp(NamedTuple):
    """
    The chip's image preprocessing, with which an input takes a camera's frames. With
    dynamic AIPP the caller sets all of this for each run, so it is None.
    """

    image_format: str | None = None
    width: int | None = None
    height: int | None = None
    byte_count: int | None = None
    """For a whole batch."""

    def __str__(self) -> str:
        if self.image_format is None:
            return "dynamic AIPP, whose image format is set for each run"
        size = f"{self.width or '?'} wide and {self.height or '?'} high"
        return f"AIPP, from {self.image_format} images {size}"


def _aipp_of(data: ge.Node) -> Aipp | None:
    if not isinstance(found := data.attributes.get("aipp"), NamedAttrs):
        return None
    values = {key: ge.to_python(value) for key, value in found.data[1].data.items()}
    desc = data.output_desc(0)
    values |= zip(desc.format.axes or "NHWC", desc.shape, strict=False)
    known = {key: n for key, n in values.items() if type(n) is int and n > 0}
    if known.get("aipp_mode") == _DYNAMIC_AIPP:
        return Aipp()
    number = known.get("input_format", 0)
    name, bits = _IMAGE_FORMATS.get(number, (f"input_format {number}", 0))
    width = known.get("src_image_size_w", known.get("W"))
    height = known.get("src_image_size_h", known.get("H"))
    pixels = known.get("N", 0) * (width or 0) * (height or 0)
    return Aipp(name, width, height, pixels * bits // 8 or None)


class ModelPort(NamedTuple):
    """An input or an output of the model, as its caller sees it."""

    name: str
    desc: ge.Descriptor
    aipp: Aipp | None = None

    @property
    def byte_count(self) -> int | None:
        return (self.aipp or self.desc).byte_count


class ModelSummary(NamedTuple):
    """None stands for what the file does not record."""

    graph: ge.Graph
    inputs: list[ModelPort]
    outputs: list[ModelPort]
    soc_version: str | None
    atc_version: str | None
    atc_cmdline: str | None
    memory_size: int | None
    zero_copy_memory_size: int | None
    """The part of `memory_size` for which the caller's own buffers can stand in."""
    weight_size: int | None
    variable_size: int | None
    stream_num: int | None


def summarize(root: ge.Graph) -> ModelSummary:
    attributes = root.model_attributes

    def value(key: str) -> ge.Value | None:
        return ge.to_python(attributes[key]) if key in attributes else None

    def text(key: str) -> str | None:
        return found if isinstance(found := value(key), str) and found else None

    def size(key: str) -> int | None:
        # A dump has these too, as zeros, until the last stage fills them in.
        return found if type(found := value(key)) is int and found > 0 else None

    is_finished = size("memory_size") is not None
    return ModelSummary(
        root,
        [_input(node, is_finished) for node in model_inputs(root)],
        _outputs(root, is_finished),
        text("soc_version"),
        text("atc_version"),
        text("atc_cmdline"),
        size("memory_size"),
        size("zero_copy_memory_size"),
        size("weight_size"),
        size("variable_size"),
        size("stream_num"),
    )


def recorded_output_names(root: ge.Graph) -> list[str]:
    """atc keeps the framework's names, since the last node is often its own."""
    found = root.model_attributes.get("attr_model_out_nodes_name")
    names = None if found is None else ge.to_python(found)
    return [*map(str, names)] if isinstance(names, tuple) else []


# In models of the first toolkit, the runtime converts the caller's tensors as it copies
# them. So the outer side of a Data or a NetOutput may differ from its inner side.


def _input(data: ge.Node, is_finished: bool) -> ModelPort:
    desc, aipp = data.output_desc(0), _aipp_of(data)
    if is_finished and data.inputs and aipp is None:
        outer = data.input_desc(0)
        desc = outer if outer.origin_shape == desc.origin_shape else desc
    return ModelPort(data.node_name, desc, aipp)


def _outputs(root: ge.Graph, is_finished: bool) -> list[ModelPort]:
    def outer_side(result: Result) -> ge.Descriptor:
        if is_finished and (at := result.reader) and at.port < at.node.output_count:
            outer = at.node.output_desc(at.port)
            if outer.details.data.get("output_tensor") == ge.to_attribute(True):
                return outer
        return result.desc

    results = model_results(root) if root.net_output else []
    if len(names := recorded_output_names(root)) != len(results):
        names = [r.framework_name or ge.producer(r.value).node_name for r in results]
    return [ModelPort(n, outer_side(r)) for n, r in zip(names, results, strict=True)]
