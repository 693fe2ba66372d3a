"""Runs one of CANN's passes on each graph, and then infers shapes as GE would."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from xdsl_ge.analysis.order import is_in_order
from xdsl_ge.analysis.pass_traits import PassTraits, declared_traits
from xdsl_ge.analysis.shapes.declared import contradicts
from xdsl_ge.analysis.shapes.inference import ShapeInference
from xdsl_ge.analysis.shapes.infos import info_of
from xdsl_ge.analysis.snapshot import snapshot
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, once_each
from xdsl_ge.tools.cann.context import PassContext, running_pass
from xdsl_ge.tools.cann.graph import Graph
from xdsl_ge.tools.cann.package import users_code
from xdsl_ge.tools.cann.registry import PassDescriptor, PassStage
from xdsl_ge.tools.cann.shapes import following
from xdsl_ge.tools.loading import verify
from xdsl_ge.transforms.ops.descriptors import write_descriptors
from xdsl_ge.transforms.ops.infer_shapes import evaluate
from xdsl_ge.transforms.rewriting.ordering import keeping_order


def as_module_pass(found: PassDescriptor, options: Mapping[str, str]) -> ModulePass:
    """Under its own name, and with what its class says for `--check-passes`."""
    members = {**declared_traits(found.cls), "name": found.pass_name}
    return type(found.class_name, (_CannPass,), members)(found, options)


@dataclass(frozen=True)
class _CannPass(ModulePass, PassTraits):
    found: PassDescriptor
    options: Mapping[str, str]

    needs_shapes = True

    @property
    def is_first_stage(self) -> bool:
        return self.found.stage is PassStage.BEFORE_INFER_SHAPE

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for root in ge.root_graphs(op):
            before, known = snapshot(root), self._infer(root)
            ordered = list(filter(is_in_order, root.all_graphs()))
            with ExitStack() as stack:
                for graph in ordered:
                    stack.enter_context(keeping_order(graph))
                self._run(root)
            if snapshot(root) == before:
                continue
            verify(op, self.name)
            for graph in ordered:
                if root.is_ancestor(graph) and not is_in_order(graph):
                    raise GeError(f"pass {self.name} made a cycle", graph)
            _fill_in_inputs(root)
            found = self._infer(root)
            for node, (problem, is_certain) in found.problems.items():
                if is_certain and node not in known.problems:
                    raise GeError(f"pass {self.name} left it faulty: {problem}", node)
            # Otherwise this would only sharpen shapes that the pass has no part in.
            if _has_stale_shapes(root, known, found):
                write_descriptors(root.all_nodes(), found)

    def _infer(self, root: ge.Graph) -> ShapeInference:
        """After the first stage, a descriptor that the pass got wrong stays wrong."""
        is_binding = not self.is_first_stage
        inference = ShapeInference(evaluate, keep_declared=is_binding, only_shapes=True)
        return inference.run(root)

    def _run(self, root: ge.Graph) -> None:
        context = PassContext(self.name, self.options, self.is_first_stage)
        token, failed = running_pass.set(context), f"pass {self.name} failed"
        try:
            with users_code(failed), once_each():
                instance = self.found.cls()
                status = instance.run(Graph(root), context)
                for graph in Graph(root).get_all_subgraphs():
                    if _is_success(status) and root.is_ancestor(graph.ir):
                        status = instance.run(graph, context)
        finally:
            running_pass.reset(token)
        if not _is_success(status):
            reason = context.get_error_message() or f"run returned {status!r}"
            raise GeError(f"{failed}: {reason}")


def _has_stale_shapes(root: ge.Graph, old: ShapeInference, new: ShapeInference) -> bool:
    for value in (y for node in root.all_nodes() for y in node.outputs):
        declared = info_of(ge.descriptor_of(value))
        is_open = declared.shape is None and value not in old.known
        found = new.info(value)._replace(format=declared.format, elements=None)
        if is_open or contradicts(found, declared):
            return True
    return False


def _is_success(status: object) -> bool:
    return status is None or status is True or (type(status) is int and status == 0)


def _fill_in_inputs(root: ge.Graph) -> None:
    """A pass that only names a format leaves the shape of the descriptor empty."""
    for node in root.all_nodes():
        for port in node.ports("inputs"):
            value, read = node.input(port), node.input_desc(port)
            if value and not read.shape and ge.descriptor_of(value).element_count != 1:
                node.set_input_desc(port, following(read, value))
