"""Tells whether anything in a module has changed, far quicker than verifying it."""

from xdsl.ir import Operation

from xdsl_ge.dialects.ge.operands import WideOperation


def snapshot(root: Operation) -> list[object]:
    """
    A list that equals a later one only if nothing has changed in between. Attributes
    are immutable, so comparing two lists seldom looks further than at identities.
    """
    state: list[object] = []
    pending = [root]
    for op in pending:
        state.append(op)
        state += op.operand_values if isinstance(op, WideOperation) else op.operands
        state += [result.type for result in op.results]
        for entries in op.properties, op.attributes:
            state.append(len(entries))
            state += entries
            state += entries.values()
        for region in op.regions:
            for block in region.blocks:
                state += [argument.type for argument in block.args]
                child = block.first_op
                while child is not None:
                    pending.append(child)
                    child = child.next_op
                state.append(len(pending))
    return state
