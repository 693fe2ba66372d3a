"""The runner's view of `dialects.ge.effects`."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge import effects
from xdsl_ge.dialects.ge.effects import is_continuous as is_continuous


class Role(Enum):
    COMPUTE = auto()
    DATA = auto()
    CONSTANT = auto()
    VARIABLE = auto()
    OUTPUT = auto()
    ASSIGNMENT = auto()
    RESHAPE = auto()
    SWITCH = auto()
    ENTER = auto()
    EXIT = auto()
    NEXT_ITERATION = auto()
    MERGE = auto()
    WHILE = auto()
    CALL = auto()


PASSING = (Role.RESHAPE, Role.SWITCH, Role.ENTER, Role.EXIT, Role.NEXT_ITERATION)

_ROLES = (
    (ge.Data, Role.DATA),
    (ge.Const, Role.CONSTANT),
    (ge.Variable, Role.VARIABLE),
    (ge.NetOutput, Role.OUTPUT),
    (ge.Assignment, Role.ASSIGNMENT),
    (ge.View, Role.RESHAPE),
    (ge.Switch, Role.SWITCH),
    (ge.Enter, Role.ENTER),
    (ge.Exit, Role.EXIT),
    (ge.NextIteration, Role.NEXT_ITERATION),
    (ge.AnyMerge, Role.MERGE),
)


def role_of(node: ge.Node) -> Role:
    if effects.is_call(node):
        return Role.WHILE if node.acts_as(ge.While) else Role.CALL
    definition = node.definition
    return next((r for c, r in _ROLES if issubclass(definition, c)), Role.COMPUTE)


class Effects(NamedTuple):
    role: Role
    reads: Sequence[int] = ()
    fresh: Sequence[int] = ()
    in_place: Sequence[tuple[int, int]] = ()
    clobbers: Sequence[int] = ()

    @property
    def declared_ports(self) -> list[int]:
        return [*(port for port, _ in self.in_place), *self.clobbers]


def effects_of(node: ge.Node) -> Effects:
    return Effects(role_of(node), *effects.effects_of(node)[:4])
