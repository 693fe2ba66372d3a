"""LSTM and GRU, as an `scf.for` over the steps of each direction."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from xdsl_ge.dialects import ge
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.patterns.arithmetic import leaky_relu, relu, sigmoid
from xdsl_ge.transforms.lowering.patterns.definition import lowers
from xdsl_ge.transforms.lowering.patterns.nn import activations
from xdsl_ge.transforms.lowering.tensors import Tensor

_Step: TypeAlias = Callable[..., Sequence[Tensor]]
"""From a direction, the input's share of the gates and the state, to the next state."""

_TRANSPOSED = False, True


# Each is given its alpha and beta, as far as it has them.
_ACTIVATIONS: dict[str, Callable[[ge.Floats, Tensor], Tensor]] = {
    "affine": lambda p, x: x * p[0] + p[1],
    "elu": lambda p, x: activations.elu(x, alpha=p[0], scale=1, input_scale=1),
    "hardsigmoid": lambda p, x: activations.hard_sigmoid(x, alpha=p[0], beta=p[1]),
    "leakyrelu": lambda p, x: leaky_relu(x, negative_slope=p[0]),
    "relu": lambda _, x: relu(x),
    "scaledtanh": lambda p, x: tn.tanh(x * p[1]) * p[0],
    "sigmoid": lambda _, x: sigmoid(x),
    "softplus": lambda _, x: activations.softplus(x),
    "softsign": lambda _, x: activations.softsign(x),
    "tanh": lambda _, x: tn.tanh(x),
    "thresholdedrelu": lambda p, x: activations.thresholded_relu(x, alpha=p[0]),
}


def _limited(gate: Tensor, node: ge.Recurrent) -> Tensor:
    return tn.clip(gate, -node.clip, node.clip) if node.clip > 0 else gate


def _scan(
    node: ge.Recurrent,
    step: _Step,
    x: Tensor,
    w: Tensor,
    lengths: Tensor | None,
    initial: Sequence[Tensor | None],
) -> list[Tensor]:
    """Beyond a sequence's length its state stands still, and its output is zero."""
    steps, batch, _ = x.shape
    shape = batch, node.hidden_size

    def run(direction: int, is_backwards: bool) -> list[Tensor]:
        gates = tn.matmul(x, tn.row(w, direction), _TRANSPOSED)

        def advance(number: Tensor, carried: list[Tensor]) -> list[Tensor]:
            (y, *state), t = carried, steps - 1 - number if is_backwards else number
            following = step(direction, tn.row(gates, t), *state)
            output = following[0]
            if lengths:
                is_live = t < tn.converted(tn.reshape(lengths, (batch, 1)), t.dtype)
                following = map(partial(tn.where, is_live), following, state)
                output = tn.where(is_live, output, 0)
            return [tn.with_row(y, t, output), *following]

        start = [
            tn.row(s, direction) if s else tn.full(shape, 0, x.dtype) for s in initial
        ]
        outputs = tn.full((steps, *shape), 0, x.dtype)
        return tn.for_each(steps, advance, [outputs, *start])

    runs = [run(*each) for each in enumerate(node.runs_backwards)]
    y, *finals = zip(*runs, strict=True)
    return [tn.stack(y, 1), *map(tn.stack, finals)]


@lowers(ge.CommonLSTM)
def lstm(
    x: Tensor,
    w: Tensor,
    r: Tensor,
    b: Tensor | None,
    sequence_lens: Tensor | None,
    initial_h: Tensor | None,
    initial_c: Tensor | None,
    p: Tensor | None,
    *,
    node: ge.CommonLSTM,
) -> list[Tensor]:
    functions, size = node.activations_from(_ACTIVATIONS), node.hidden_size
    biases = b and operator.add(*tn.split(b, [4 * size] * 2, 1))

    def step(direction: int, gates: Tensor, h: Tensor, c: Tensor) -> list[Tensor]:
        gate, squash, shown = functions[direction]
        gates = gates + tn.matmul(h, tn.row(r, direction), _TRANSPOSED)
        gates = gates + tn.row(biases, direction) if biases else gates
        i, o, f, candidate = tn.split(gates, [size] * 4, 1)
        peepholes = tn.split(tn.row(p, direction), [size] * 3, 0) if p else None
        if peepholes:
            i, f = i + peepholes[0] * c, f + peepholes[2] * c
        i = gate(_limited(i, node))
        f = 1 - i if node.input_forget else gate(_limited(f, node))
        c = (f * c + i * squash(_limited(candidate, node))).computed()
        o = o + peepholes[1] * c if peepholes else o
        return [(gate(_limited(o, node)) * shown(c)).computed(), c]

    return _scan(node, step, x, w, sequence_lens, [initial_h, initial_c])


@lowers(ge.CommonGRU)
def gru(
    x: Tensor,
    w: Tensor,
    r: Tensor,
    b: Tensor | None,
    sequence_lens: Tensor | None,
    initial_h: Tensor | None,
    *,
    node: ge.CommonGRU,
) -> list[Tensor]:
    functions, size = node.activations_from(_ACTIVATIONS), node.hidden_size
    biases = b or tn.full((w.shape[0], 6 * size), 0, x.dtype)

    def step(direction: int, gates: Tensor, h: Tensor) -> list[Tensor]:
        gate, squash = functions[direction]
        own, *offsets = tn.split(tn.row(biases, direction), [3 * size, *[size] * 3], 0)
        given = tn.split(gates + own, [size] * 3, 1)
        weights = tn.split(tn.row(r, direction), [size] * 3, 0)

        def recalled(part: int, state: Tensor) -> Tensor:
            return tn.matmul(state, weights[part], _TRANSPOSED) + offsets[part]

        update = gate(_limited(given[0] + recalled(0, h), node))
        reset = gate(_limited(given[1] + recalled(1, h), node))
        if node.linear_before_reset:
            kept = reset * recalled(2, h)
        else:
            kept = recalled(2, reset * h)
        candidate = squash(_limited(given[2] + kept, node))
        return [((1 - update) * candidate + update * h).computed()]

    return _scan(node, step, x, w, sequence_lens, [initial_h])
