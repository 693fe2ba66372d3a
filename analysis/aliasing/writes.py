"""Whether a value's buffer may be written while the model runs."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import cast

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.aliasing.aliases import (
    Alias,
    AliasGraph,
    AliasKind,
    Neighbours,
    reachable,
    variable_name,
    written_values,
)
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.effects import declares_write, effects_of, variable_outputs


class Writes:
    """
    Answers at three levels of caution, of which each includes the one before:

        overwritten      a write lies further on, and no copy will come between
        changes          the model declares a write to the same buffer or variable
        may_be_assigned  that, or it is any variable, which another model may write

    It takes one look at the whole model, so make one for each run of a pass.
    """

    def __init__(self) -> None:
        self._aliases = AliasGraph()
        self._origins: dict[SSAValue, SSAValue] = {}
        self._surveyed: set[ge.Graph] = set()
        self._variables: set[SSAValue] = set()
        """The values that a variable flows into."""
        self._written: set[SSAValue] = set()
        """The values that flow into a declared write."""
        self._assigned: set[SSAValue] = set()
        """The values that one of either kind flows into."""
        self._changing = cache(self._find_changing)

    def overwritten(self, root: ge.Graph) -> Mapping[SSAValue, ge.Node]:
        """Each with a writer. Merges and results stop it: they will be given copies."""
        writers = _writers(root.all_nodes())
        stops = AliasKind.MERGE, AliasKind.RESULT
        found = reachable(writers, self._aliases.into, lambda a: a.kind not in stops)
        return {value: writers[start] for value, start in found.items()}

    def changes(self, value: SSAValue) -> bool:
        if not self.may_be_assigned(value):
            return False
        changing = self._changing(ge.producer(value).graph.root)
        return value in changing or self.origin(value) in changing

    def may_be_assigned(self, value: SSAValue) -> bool:
        return self._is_among(value, self._assigned)

    def may_be_variable(self, value: SSAValue) -> bool:
        """
        Whether it may be a variable or a RefData, through any views, switches, merges,
        loops, calls and in-place ops.
        """
        return self._is_among(value, self._variables)

    def is_assigned_variable(self, value: SSAValue) -> bool:
        return self.may_be_variable(value) and self.changes(value)

    def may_be_written(self, value: SSAValue) -> bool:
        """Whether the same ways may lead from it to an assignment or in-place op."""
        self._survey(value)
        return value in self._written

    def origin(self, value: SSAValue) -> SSAValue:
        """The value that first had the buffer."""
        if self._origins.get(value) is value:
            return value
        path: dict[SSAValue, None] = {}
        while value not in path:
            path[value] = None
            value = self._origins.get(value) or self._handed_from(value)
        self._origins.update(dict.fromkeys(path, value))
        return value

    def _handed_from(self, value: SSAValue) -> SSAValue:
        handing_on = filter(_is_handed_on, self._aliases.into(value))
        return next((alias.source for alias in handing_on), value)

    def note_replaced(self, old: SSAValue, new: SSAValue) -> None:
        """Call it before the consumers of `old` move to `new`."""
        if self._assigned:
            variables = [old] if self.may_be_variable(new) else []
            self._spread(variables, [new] if self.may_be_written(old) else [])
            if self.may_be_assigned(new):
                _extend(self._assigned, [old], self._aliases.out_of)
        self._origins[old] = self.origin(new)

    def _is_among(self, value: SSAValue, values: set[SSAValue]) -> bool:
        self._survey(value)
        # A view that was made after the survey is known by its origin.
        return bool(values) and (value in values or self.origin(value) in values)

    def _survey(self, value: SSAValue) -> None:
        if (graph := ge.producer(value).graph) in self._surveyed:
            return
        self._surveyed.add(root := graph.root)
        variables: list[SSAValue] = []
        writing: list[ge.Node] = []
        for node in root.all_nodes():
            if node.regions:
                self._surveyed.update(node.subgraphs)
            if isinstance(node, (ge.Variable, ge.RefData)):
                variables.append(node.results[0])
            elif declares_write(node):
                variables += (node.results[port] for port in effects_of(node).variables)
                writing.append(node)
        self._spread(variables, _writers(writing))

    def _spread(self, variables: list[SSAValue], written: Iterable[SSAValue]) -> None:
        changed = _extend(self._variables, variables, self._aliases.out_of)
        changed += _extend(self._written, written, self._aliases.into)
        _extend(self._assigned, changed, self._aliases.out_of)

    def _find_changing(self, root: ge.Graph) -> Collection[SSAValue]:
        nodes = root.all_nodes()
        written = list(reachable(_writers(nodes), self._aliases.into))
        # Nodes of one name are one variable, although no edge joins them.
        names = {name for value in written if (name := _variable_of(value))}
        names.update(*(effects_of(node).variables.values() for node in nodes))
        written += (v for n in nodes for v in n.outputs if _variable_of(v) in names)
        return reachable(written, self._aliases.out_of)


def _writers(nodes: Iterable[ge.Node]) -> dict[SSAValue, ge.Node]:
    writers = filter(declares_write, nodes)
    return {v: node for node in writers for v in written_values(node, effects_of(node))}


def _is_handed_on(alias: Alias) -> bool:
    """Whether the target is the source under another name, and never anything else."""
    if alias.kind is AliasKind.ARGUMENT:
        return not alias.node.acts_as(ge.While)
    return alias.kind is AliasKind.FORWARDED


def _extend(
    known: set[SSAValue], starts: Iterable[SSAValue], neighbours: Neighbours
) -> list[SSAValue]:
    """Adds what the starts lead to, without going over old ground, and gives that."""
    found = reachable(starts, lambda value: () if value in known else neighbours(value))
    new = [value for value in found if value not in known]
    known.update(new)
    return new


def _variable_of(value: SSAValue) -> str | None:
    node = ge.producer(value)
    if isinstance(node, ge.Variable | ge.RefData):
        return variable_name(node)
    if "outputs" not in node.properties:
        return None
    return variable_outputs(node).get(cast(OpResult, value).index)
