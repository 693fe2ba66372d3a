"""The table of ops in docs/aicpu.md is the one that the kernels declare."""

import re
from pathlib import Path

from xdsl_ge.interpreters.kernels import element_types
from xdsl_ge.interpreters.kernels.definition import KERNELS

PAGE = Path(__file__).parents[3] / "docs" / "aicpu.md"


def rows(header):
    table = re.search(rf"(?m)^{re.escape(header)}\n.*\n((?:\|.*\n)+)", PAGE.read_text())
    return [line.strip("| ").split(" | ") for line in table[1].splitlines()]


def test_the_table_lists_each_op_once_with_its_element_types():
    groups = {str(dtype): {dtype} for dtype in element_types.ANY}

    def types(cell):
        return set().union(*(groups[name.strip("`")] for name in cell.split(", ")))

    for name, members in rows("| Group | Element types |"):
        groups[name] = types(members)
    documented = [
        (op, types(cell))
        for cell, ops in rows("| Element types | Ops |")
        for op in ops.split(", ")
    ]
    assert len(documented) == len(KERNELS)
    assert dict(documented) == {op.__name__: k.types for op, k in KERNELS.items()}
