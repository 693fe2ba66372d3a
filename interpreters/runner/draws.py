"""Which numbers each random node draws, each time that it runs."""

from collections import Counter
from collections.abc import Generator, Mapping
from contextlib import contextmanager

from xdsl_ge.dialects import ge
from xdsl_ge.interpreters.kernels.random_numbers import turn
from xdsl_ge.interpreters.runner.program import Program
from xdsl_ge.interpreters.runner.samples import fingerprint


class Draws:
    """
    Each node has its own sequence, so the order in which nodes run changes nothing.
    That of a node without seeds follows from its name, or from the alias for that.

    Namesakes are told apart by their order, which passes do not keep. So in a run that
    is `compared` with one of another graph, they draw the same.
    """

    def __init__(
        self,
        program: Program,
        seed: int,
        *,
        compared: bool,
        aliases: Mapping[str, str] = {},
    ) -> None:
        self._counts: Counter[ge.Node] = Counter()
        self.sequences: dict[ge.Node, bytes] = {}
        """What tells the unseeded nodes apart."""
        namesakes: Counter[str] = Counter()
        for node, name in program.random_names.items():
            identity = aliases.get(name, name), namesakes[name]
            self.sequences[node] = fingerprint(seed, identity)
            namesakes[name] += not compared

    @contextmanager
    def next(self, node: ge.Node) -> Generator[None]:
        token = turn.set((self._counts[node], *self.sequences.get(node, b"")))
        self._counts[node] += 1
        try:
            yield
        finally:
            turn.reset(token)
