"""Recurrent layers, with ONNX's meaning and time as the first axis."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import ClassVar, TypeVar

from xdsl_ge.dialects.ge import tensor_info as ti
from xdsl_ge.dialects.ge.declarations import Floats, IndexInput, Input, Output, Strings
from xdsl_ge.dialects.ge.ops.compute import Compute
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, TensorInfo, require

_DIRECTIONS = {"forward": (False,), "reverse": (True,), "bidirectional": (False, True)}

_T = TypeVar("_T")

_ACTIVATIONS: dict[str, Floats] = {
    **dict.fromkeys(("relu", "sigmoid", "softplus", "softsign", "tanh"), ()),
    "affine": (1.0, 0.0),
    "elu": (1.0,),
    "hardsigmoid": (0.2, 0.5),
    "leakyrelu": (0.01,),
    "scaledtanh": (1.0, 1.0),
    "thresholdedrelu": (1.0,),
}
"""The defaults of each activation's alpha and beta, as far as it has them."""


class Recurrent(Compute, abstract=True):
    """`y` holds the hidden state of every step, and the other outputs the last."""

    gate_count: ClassVar[int]
    usual_activations: ClassVar[Strings]

    activation_alpha: Floats = ()
    activation_beta: Floats = ()
    activations: Strings = ()
    clip: float = -1.0
    direction: str = "forward"
    hidden_size: int

    @property
    def runs_backwards(self) -> tuple[bool, ...]:
        """An entry for each direction."""
        require(self.direction in _DIRECTIONS, f"unknown direction {self.direction}")
        return _DIRECTIONS[self.direction]

    def activations_from(
        self, formulas: Mapping[str, Callable[[Floats, _T], _T]]
    ) -> list[list[Callable[[_T], _T]]]:
        """For each direction. An activation takes the next alpha only if it has one."""
        usual = self.usual_activations * len(self.runs_backwards)
        names, step = self.activations or usual, len(self.usual_activations)
        require(len(names) == len(usual), f"it needs {len(usual)} activations")
        given = iter(self.activation_alpha), iter(self.activation_beta)
        found: list[Callable[[_T], _T]] = []
        for name in names:
            require(name.lower() in _ACTIVATIONS, f"unknown activation {name}")
            parameters = tuple(map(next, given, _ACTIVATIONS[name.lower()]))
            found.append(partial(formulas[name.lower()], parameters))
        return [found[i : i + step] for i in range(0, len(found), step)]

    def infer_shape(self, x: TensorInfo, *others: TensorInfo | None) -> list[Dims]:
        steps, batch, features = ti.same_shape(x.shape or [DYNAMIC] * 3, [DYNAMIC] * 3)
        directions, hidden = len(self.runs_backwards), self.hidden_size
        require(hidden > 0, "hidden_size must be positive")
        gates, state = self.gate_count * hidden, (directions, batch, hidden)
        expected = (
            (directions, gates, features),
            (directions, gates, hidden),
            (directions, 2 * gates),
            (batch,),
            state,
            state,
            (directions, 3 * hidden),
        )
        for info, shape in zip(others, expected, strict=False):
            if info is not None and info.shape is not None:
                ti.same_shape(info.shape, shape)
        return [(steps, *state), *[state] * (self.output_count - 1)]


class CommonLSTM(Recurrent):
    """The gates are in the order input, output, forget, cell. `p` holds peepholes."""

    gate_count = 4
    usual_activations = "sigmoid", "tanh", "tanh"

    x: Input
    w: Input
    r: Input
    b: Input | None
    sequence_lens: IndexInput | None
    initial_h: Input | None
    initial_c: Input | None
    p: Input | None
    y: Output
    y_h: Output
    y_c: Output
    input_forget: int = 0


class CommonGRU(Recurrent):
    """The gates are in the order update, reset, hidden."""

    gate_count = 3
    usual_activations = "sigmoid", "tanh"

    x: Input
    w: Input
    r: Input
    b: Input | None
    sequence_lens: IndexInput | None
    initial_h: Input | None
    y: Output
    y_h: Output
    linear_before_reset: int = 0
