"""Searches for the nodes that must stay in float32, as `ge-inspect precision` does."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import NamedTuple, Self

from xdsl_ge.analysis.interface import default_of, model_inputs
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.origins import original_names
from xdsl_ge.interpreters.accuracy.deviation import Metric, largest_error
from xdsl_ge.interpreters.accuracy.faults import Fault
from xdsl_ge.interpreters.accuracy.interface import without_frozen
from xdsl_ge.interpreters.accuracy.reference import Reference
from xdsl_ge.interpreters.accuracy.rehearsal import Rehearsal, roundings
from xdsl_ge.interpreters.accuracy.sensitivity import ROUNDING, Risk, Sensitivity
from xdsl_ge.interpreters.runner import RunOptions, each_run, prepare
from xdsl_ge.interpreters.runner.program import Program
from xdsl_ge.tools.inspection.sufficient_subset import pruned, sufficient_prefix
from xdsl_ge.tools.running import transformed
from xdsl_ge.transforms.ascend.assign_precision import AssignPrecisionPass, float_ports
from xdsl_ge.transforms.ascend.freedom import Constants, lacks_float32
from xdsl_ge.transforms.ascend.freeze_defaults import FreezeDefaultsPass
from xdsl_ge.transforms.ascend.insert_conversions import InsertConversionsPass
from xdsl_ge.transforms.ascend.sizes import nodes_that_compute_sizes
from xdsl_ge.transforms.ascend.widening import has_float16, in_float32
from xdsl_ge.transforms.ops.name_ports import NamePortsPass
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter
from xdsl_ge.transforms.simplify.ge_simplify import GeSimplifyPass

MAX_RUNS = 60
_SPARE_RUNS = 3
"""For both forms of the model to confirm the result."""

_CHIP_WITH_HF32 = "Ascend910B3"
"""No chip has exact float32 convolutions, so a cure for any must do with HF32."""

_SIZES = Fault(
    "size", "it computes a size, a position or a condition, which must be exact"
)

_FOLLOWERS = ge.View, ge.Copy, ge.Cast, ge.ShapeQuery

_Names = frozenset[str]


class Kept(NamedTuple):
    name: str
    """In the user's model."""
    node: ge.Node
    fault: Fault
    error_without: float | None = None
    """The error when it alone was left out, if that was tried."""


class Outcome(NamedTuple):
    kept: list[Kept] | None
    """In the model's order. None if no set of nodes reaches the tolerance."""
    halves: list[str]
    """Those that the model itself has in float16, which no keep list can change."""
    error: float
    """With these nodes kept, or else with all of them."""
    float16_error: float
    """With none kept."""
    node_count: int
    """The nodes that compute in float16 when none is kept."""
    idle_count: int
    """Those of them that did not run, in a branch that these inputs do not take."""
    runs: int

    @property
    def is_cured(self) -> bool:
        return self.kept is not None and not self.halves


class _Form:
    """The model as it was written, or simplified, and all that its trials share."""

    def __init__(self, root: ge.Graph, options: RunOptions) -> None:
        self.root, self._options = root, options
        self.names = {node: original_names(node) for node in root.all_nodes()}
        # A view or a copy has the type of what it is given.
        free = (n for n in self.names if not n.acts_as(*_FOLLOWERS))
        self.candidates = list(filter(float_ports, free))
        self.errors: dict[_Names, float] = {}
        """Of the compiled model, by the names that were kept."""
        self.estimates: dict[_Names, float] = {}
        """The same from rehearsals."""
        self.program = cache(partial(prepare, root))
        self.in_float16 = cache(partial(self.compiled, _Names()))
        self.roundings = cache(lambda: roundings(root, self.in_float16()))
        self._rehearsal: Rehearsal | None = None

    def simplified(self) -> Self:
        """This very form if the model is simple already, which spares its trials."""
        passes = GeSimplifyPass(keep_quantized=False).passes()
        # The names of ports change no result.
        passes = [each for each in passes if not isinstance(each, NamePortsPass)]
        root = transformed(self.root, *passes)
        pairs = zip(root.all_nodes(), self.names, strict=True)
        is_same = root.block.is_structurally_equivalent(self.root.block) and all(
            new.result_types == old.result_types for new, old in pairs
        )
        return self if is_same else type(self)(root, self._options)

    def compiled(self, kept: _Names) -> ge.Graph:
        """Formats change no result, so a trial skips the rest of the pipeline."""
        keep = tuple(kept.intersection(chain.from_iterable(self.names.values())))
        chip = self._options.soc_version or _CHIP_WITH_HF32
        types = AssignPrecisionPass(chip, keep=keep, spare_sizes=False)
        return transformed(self.root, types, InsertConversionsPass())

    def rehearsal(self, kept: _Names) -> Rehearsal:
        chip, nodes = self._options.chip(self.in_float16()), self.roundings()
        if self._rehearsal is None:
            self._rehearsal = Rehearsal(nodes, self._options.max_bytes, chip)
        self._rehearsal.narrowed = {
            node
            for node in filter(nodes.__contains__, self.candidates)
            if kept.isdisjoint(self.names[node]) or lacks_float32(node, chip)
        }
        return self._rehearsal

    def errors_without(self, needed: _Names) -> dict[str, float]:
        """For a name, that of the latest trial which lacked it alone."""
        trials = (self.estimates | self.errors).items()
        lacking = ((needed - kept, error) for kept, error in trials)
        return {min(names): error for names, error in lacking if len(names) == 1}


class KeepSearch:
    """
    atc keeps only what the list names, and we cannot know all that it folds. So the
    list must cure the model both as it was written and as we simplify it.

    For each form, the search ranks the nodes by what one float32 run shows of them,
    keeps as many as it takes, and then drops those that turn out not to be needed. It
    does so by rehearsals, and again by compiling if the compiled model is not cured.
    """

    def __init__(
        self,
        root: ge.Graph,
        options: RunOptions,
        tolerance: float,
        metric: Metric = "max",
        on_progress: Callable[[str, int], None] = lambda doing, runs: None,
    ) -> None:
        """For a graph that has shapes, and stays as it is."""
        self._tolerance, self._on_progress = tolerance, on_progress
        self._halves = {
            name
            for node in root.all_nodes()
            if has_float16(node) and not node.acts_as(ge.Cast)
            for name in original_names(node)
        }
        has_defaults = any(map(default_of, model_inputs(root)))
        frozen = transformed(root, FreezeDefaultsPass()) if has_defaults else root
        self._options = replace(without_frozen(options, root, frozen), soc_version=None)
        written = self._written = _Form(in_float32(frozen), options)
        self._order = dict.fromkeys(chain.from_iterable(written.names.values()))
        self._runs = 1
        on_progress("running in float32", 0)
        self._reference = Reference(written.program(), self._options, metric)
        on_progress("simplifying", self._runs)
        self._forms = written, written.simplified()

    def search(self) -> Outcome:
        written, risks = self._written, cache(self._risks)
        plain = self._error(written, _Names())
        order = Constants(written.root, GraphRewriter()).order
        sizing = nodes_that_compute_sizes(order)
        kept = {
            name: Kept(name, node, _SIZES)
            for node in filter(sizing.__contains__, written.candidates)
            for name in written.names[node]
            if name not in self._halves
        }
        # Even a model that needs nothing is profiled, to tell how much of it ran.
        ops = {written.names[node] for node in written.candidates}
        idle = ops - {written.names[node] for node in risks(written)}
        # More float32 need not mean less error, so curing one form may spoil the other.
        error = 0
        while error <= self._tolerance and (form := self._uncured(_Names(kept))):
            plain = max(plain, self._error(form, _Names()))
            error = self._cure(form, risks(form), kept)
        if error <= self._tolerance:
            error = max(self._error(form, _Names(kept)) for form in self._forms)
        found = [kept[name] for name in self._order if name in kept]
        found = found if error <= self._tolerance else None
        halves = [each.name for each in found or () if each.name in self._halves]
        return Outcome(found, halves, error, plain, len(ops), len(idle), self._runs)

    def _uncured(self, kept: _Names) -> _Form | None:
        wrong = (f for f in self._forms if self._error(f, kept) > self._tolerance)
        return next(wrong, None)

    def _cure(
        self, form: _Form, risks: Mapping[ge.Node, Risk], kept: dict[str, Kept]
    ) -> float:
        """Adds to `kept` what this form needs, and gives the error that is left."""
        base, riskiest = _Names(kept), dict[str, ge.Node]()
        # One node of the user's may have become several, and several one.
        for node in filter(risks.__contains__, form.candidates):
            for name in form.names[node]:
                if name in self._order and name not in base:
                    rivals = riskiest.get(name, node), node
                    riskiest[name] = max(rivals, key=lambda rival: risks[rival].score)
        ranked = sorted(riskiest, key=lambda name: -risks[riskiest[name]].score)
        start = sum(risks[node].score > self._tolerance for node in riskiest.values())

        def kind(name: str) -> object:
            # Plain rounding is cured by a stretch of the graph, so those stay in order.
            risk = risks[node := riskiest[name]]
            return risk.score and (node.real_type, risk.fault.kind)

        def search(trial: Callable[[_Form, _Names], float]) -> list[str] | None:
            def suffices(names: Sequence[str]) -> bool:
                return trial(form, base.union(names)) <= self._tolerance

            limit = self._runs + budget
            enough = sufficient_prefix(ranked, start, suffices)
            return enough and pruned(enough, kind, suffices, lambda: self._runs < limit)

        def error(names: Iterable[str]) -> float:
            return self._error(form, base.union(names))

        budget = MAX_RUNS - _SPARE_RUNS - self._runs
        needed = search(self._rehearsed)
        if needed is None or error(needed) > self._tolerance:
            needed = search(self._error)
        if needed is None:
            return error(ranked)
        without = form.errors_without(_Names(needed))
        for name in needed:
            risk = risks[node := riskiest[name]]
            # Tiny numbers are only a suspicion, which a slight gain does not bear out.
            is_slight = risk.is_ordinary and without.get(name, 0) < 2 * self._tolerance
            fault = ROUNDING if is_slight else risk.fault
            # atc does not fold as we do, so all that became this node must stay.
            for part in form.names[node]:
                kept.setdefault(part, Kept(part, node, fault, without.get(name)))
        return error(needed)

    # Trials

    def _risks(self, form: _Form) -> dict[ge.Node, Risk]:
        self._on_progress("trying each node in float16", self._runs)
        self._runs += 2  # It computes everything twice.
        trial = Sensitivity(form.roundings(), self._options.max_bytes)
        next(each_run(form.program(), self._options, compared=True, evaluator=trial))
        return trial.risks()

    def _error(self, form: _Form, kept: _Names) -> float:
        if kept not in form.errors:
            root = form.compiled(kept) if kept else form.in_float16()
            form.errors[kept] = self._try(prepare(root), kept)
        return form.errors[kept]

    def _rehearsed(self, form: _Form, kept: _Names) -> float:
        form.estimates[kept] = self._try(form.program(), kept, form.rehearsal(kept))
        return form.estimates[kept]

    def _try(
        self, program: Program, kept: _Names, rehearsal: Rehearsal | None = None
    ) -> float:
        self._on_progress(f"running with {len(kept)} kept in float32", self._runs)
        self._runs += 1
        try:
            runs = each_run(program, self._options, compared=True, evaluator=rehearsal)
            return largest_error(self._reference.judge(next(runs)))
        except GeError:
            # It ran in float32, so float16 has ruined an index or a loop.
            return math.inf
