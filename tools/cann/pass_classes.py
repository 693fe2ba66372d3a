"""The three kinds of pass. The two that have hooks get their `run` from here."""

from collections.abc import Callable, Iterable
from inspect import signature
from typing import Any, NoReturn, TypeVar

from xdsl_ge.dialects.diagnostics import quote
from xdsl_ge.dialects.limits import CANN_REWRITES, CANN_REWRITES_PER_NODE
from xdsl_ge.tools.cann.builder import GraphBuilder, TensorHolder
from xdsl_ge.tools.cann.context import PassContext, expect, require
from xdsl_ge.tools.cann.graph import Graph, Node
from xdsl_ge.tools.cann.matching import (
    Matcher,
    MatchResult,
    Pattern,
    PatternMatcherConfig,
)
from xdsl_ge.tools.cann.replacing import Region, replace, why_cycle

_Method = TypeVar("_Method", bound=Callable[..., Any])


class FusionBasePass:
    def run(self, graph: Graph, context: PassContext) -> object:
        raise NotImplementedError(f"{type(self).__name__} needs a method run")


class _HookedPass(FusionBasePass):
    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "run" in vars(cls) and cls.__module__ != __name__:
            raise TypeError(f"{cls.__name__} defines run, which GE would never call")

    def meet_requirements(self, place: Any, /) -> bool:
        return True

    def replacement(self, place: Any, /) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a method replacement")

    def _accepts(self, place: object, at: Node, context: PassContext) -> bool:
        if not (is_met := _call(self.meet_requirements, place, context)):
            context.report.remark(at.ir, "left alone: meet_requirements says no")
        return bool(is_met)


def _call(hook: Callable[..., Any], place: object, context: PassContext) -> Any:
    return hook(*(place, context)[: len(signature(hook).parameters)])


def _replace_at(node: Node, region: Region, replacement: Graph) -> list[Any]:
    try:
        return replace(region, replacement)
    except RuntimeError as error:
        raise RuntimeError(f"{node.ir.describe()}: {error}") from None


class DecomposePass(_HookedPass):
    op_types: list[str] | None = None

    def run(self, graph: Graph, context: PassContext) -> None:
        for node in graph.get_direct_nodes():
            is_listed = node.type in (self.op_types or ())
            if is_listed and self._accepts(node, node, context):
                replacement = _call(self.replacement, node, context)
                _replace_at(node, Region.of(node.ir), replacement)


def pattern(method: _Method) -> _Method:
    vars(method)["is_pattern"] = True
    return method


class _Inputs:
    """The inputs of a graph that is written as an expression, made on demand."""

    def __init__(self, name: str) -> None:
        self._builder, self.made = GraphBuilder(name), list[TensorHolder]()

    def __getitem__(self, index: "int | slice[Any, Any, Any]") -> Any:
        if isinstance(index, slice):
            start = index.start or 0
            if index.stop is None or index.step not in (None, 1) or index.stop < 0:
                raise ValueError("a slice of inputs needs an end, and takes no step")
            return [self[i] for i in range(start, index.stop)]
        if expect(index, int) < 0:
            raise ValueError("inputs takes no negative index")
        while len(self.made) <= index:
            self.made.append(self._builder.create_input(len(self.made)))
        return self.made[index]

    def __iter__(self) -> NoReturn:
        raise TypeError("inputs has no end to iterate to; take a slice, as inputs[:2]")

    def graph_of(self, result: Any) -> Graph:
        is_built = isinstance(result, Graph)
        return result if is_built else self._builder.build_and_reset(_listed(result))


def _listed(result: Any) -> list[TensorHolder]:
    results: Any = result if isinstance(result, list | tuple) else [result]  # pyright: ignore
    return [expect(tensor, TensorHolder) for tensor in results]


class PatternFusionPass(_HookedPass):
    matcher_config: PatternMatcherConfig | None = None
    _expressions: list[Callable[..., Any]] = []

    def __init__(self, matcher_config: PatternMatcherConfig | None = None) -> None:
        self.matcher_config = matcher_config

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if marked := [m for m in vars(cls).values() if hasattr(m, "is_pattern")]:
            if "patterns" in vars(cls):
                raise TypeError(f"{cls.__name__} has both patterns() and @pattern")
            cls._expressions, cls.patterns = marked, PatternFusionPass.patterns

    def patterns(self) -> Iterable[Pattern | Graph] | None:
        require(self._expressions, "it needs a method patterns, or one with @pattern")
        return [self._pattern_of(method) for method in self._expressions]

    def _pattern_of(self, method: Callable[..., Any]) -> Pattern:
        inputs = _Inputs(f"{type(self).__name__}_{method.__name__}_pattern")
        outputs = _listed(method(self, inputs))
        found = Pattern(inputs.graph_of(outputs))
        for tensor in inputs.made + outputs:
            found.capture_tensor(tensor)
        return found

    def _replacement_for(self, match: MatchResult, context: PassContext) -> Graph:
        hook: Callable[..., Any] = self.replacement
        first, *others = signature(hook).parameters
        if first != "inputs":
            return _call(hook, match, context)
        inputs = _Inputs(f"{type(self).__name__}_replacement")
        rest = [context] if others == ["context"] else [match, context][: len(others)]
        return inputs.graph_of(hook(inputs, *rest))

    def run(self, graph: Graph, context: PassContext) -> None:
        config = self.matcher_config or PatternMatcherConfig()
        given = self.patterns() or ()
        for found in [p if isinstance(p, Pattern) else Pattern(p) for p in given]:
            self._apply(Matcher(found, config, graph.ir.nodes), context)

    def _apply(self, matcher: Matcher, context: PassContext) -> None:
        budget = CANN_REWRITES + CANN_REWRITES_PER_NODE * len(matcher.nodes)
        for node in map(Node, matcher.nodes):
            match = matcher.match(node.ir)
            if match is None or not self._accepts(match, node, context):
                continue
            if reason := why_cycle(match.region().nodes):
                context.report.remark(node.ir, f"left alone: {reason}")
                continue
            name, budget = quote(match.get_pattern_graph_name()), budget - 1
            problem = f"the pattern {name} matches its own result without end"
            require(budget >= 0, problem)
            replacement = self._replacement_for(match, context)
            matcher.nodes += _replace_at(node, match.region(), replacement)
