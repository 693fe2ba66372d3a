"""LSTM and GRU. Only the product with the hidden state is computed step by step."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.interpreters.kernels.arithmetic import leaky_relu, relu, sigmoid
from xdsl_ge.interpreters.kernels.checks import in_range
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import FLOATS
from xdsl_ge.interpreters.kernels.nn import activations
from xdsl_ge.interpreters.kernels.parameters import Indices

_Step: TypeAlias = Callable[..., Sequence[Array]]
"""From a direction, the input's share of the gates and the state, to the next state."""


# Each is given its alpha and beta, as far as it has them.
_ACTIVATIONS: dict[str, Callable[[ge.Floats, Array], Array]] = {
    "affine": lambda p, x: p[0] * x + p[1],
    "elu": lambda p, x: activations.elu(x, alpha=p[0], scale=1, input_scale=1),
    "hardsigmoid": lambda p, x: activations.hard_sigmoid(x, alpha=p[0], beta=p[1]),
    "leakyrelu": lambda p, x: leaky_relu(x, negative_slope=p[0]),
    "relu": lambda _, x: relu(x),
    "scaledtanh": lambda p, x: p[0] * np.tanh(p[1] * x),
    "sigmoid": lambda _, x: sigmoid(x),
    "softplus": lambda _, x: activations.softplus(x),
    "softsign": lambda _, x: activations.softsign(x),
    "tanh": lambda _, x: np.tanh(x),
    "thresholdedrelu": lambda p, x: activations.thresholded_relu(x, alpha=p[0]),
}


def _clipped(gate: Array, limit: float) -> Array:
    return np.clip(gate, -limit, limit) if limit > 0 else gate


def _scan(
    node: ge.Recurrent,
    step: _Step,
    x: Array,
    w: Array,
    lengths: Array | None,
    initial: Sequence[Array | None],
) -> list[Array]:
    """Beyond a sequence's length its state stands still, and its output is zero."""
    steps, batch, features = x.shape
    shape = len(w), batch, node.hidden_size
    y = np.zeros((steps, *shape), x.dtype)
    finals = [np.zeros(shape, x.dtype) if s is None else s.copy() for s in initial]
    if lengths is not None:
        in_range(lengths, steps + 1)
    for direction, is_backwards in enumerate(node.runs_backwards):
        weights = w[direction].T
        gates = x.reshape(steps * batch, features) @ weights
        gates = gates.reshape(steps, batch, weights.shape[1])
        state = [final[direction] for final in finals]
        for t in range(steps)[:: -1 if is_backwards else 1]:
            is_live = True if lengths is None else (t < lengths)[:, None]
            following = step(direction, gates[t], *state)
            for part, value in zip(state, following, strict=True):
                np.copyto(part, value, where=is_live)
            np.copyto(y[t, direction], state[0], where=is_live)
    return [y, *finals]


@kernel(ge.CommonLSTM, FLOATS, ignores="*", widens=True)
def lstm(
    x: Array,
    w: Array,
    r: Array,
    b: Array | None,
    sequence_lens: Indices | None,
    initial_h: Array | None,
    initial_c: Array | None,
    p: Array | None,
    *,
    node: ge.Recurrent,
    clip: float,
    input_forget: int,
) -> list[Array]:
    functions, size = node.activations_from(_ACTIVATIONS), node.hidden_size
    biases = None if b is None else b[:, : 4 * size] + b[:, 4 * size :]

    def step(direction: int, gates: Array, h: Array, c: Array) -> tuple[Array, Array]:
        gate, squash, emit = functions[direction]
        gates = gates + h @ r[direction].T
        if biases is not None:
            gates += biases[direction]
        i, o, f, candidate = gates.reshape(len(h), 4, size).swapaxes(0, 1)
        if p is not None:
            i += p[direction, :size] * c
            f += p[direction, 2 * size :] * c
        i = gate(_clipped(i, clip))
        f = 1 - i if input_forget else gate(_clipped(f, clip))
        c = f * c + i * squash(_clipped(candidate, clip))
        if p is not None:
            o += p[direction, size : 2 * size] * c
        return gate(_clipped(o, clip)) * emit(c), c

    return _scan(node, step, x, w, sequence_lens, [initial_h, initial_c])


@kernel(ge.CommonGRU, FLOATS, ignores="*", widens=True)
def gru(
    x: Array,
    w: Array,
    r: Array,
    b: Array | None,
    sequence_lens: Indices | None,
    initial_h: Array | None,
    *,
    node: ge.Recurrent,
    clip: float,
    linear_before_reset: int,
) -> list[Array]:
    functions, size = node.activations_from(_ACTIVATIONS), node.hidden_size
    biases = np.zeros((len(w), 6 * size), x.dtype) if b is None else b

    def step(direction: int, gates: Array, h: Array) -> tuple[Array]:
        gate, squash = functions[direction]
        weights, (own, recurrent) = r[direction].T, biases[direction].reshape(2, -1)
        gates, last = gates + own, 2 * size
        both = gates[:, :last] + h @ weights[:, :last] + recurrent[:last]
        both = gate(_clipped(both, clip))
        update, reset = both[:, :size], both[:, size:]
        if linear_before_reset:
            recalled = reset * (h @ weights[:, last:] + recurrent[last:])
        else:
            recalled = (reset * h) @ weights[:, last:] + recurrent[last:]
        candidate = squash(_clipped(gates[:, last:] + recalled, clip))
        return ((1 - update) * candidate + update * h,)

    return _scan(node, step, x, w, sequence_lens, [initial_h])
