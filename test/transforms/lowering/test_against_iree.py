"""Lowered graphs give in IREE what the kernels give. Each is a judge of the other."""

import pytest
from iree_runs import disagreements
from lowering_trials import ELEMENTWISE, GENERATORS, kernel_cases, trials

from xdsl_ge.transforms.lowering.patterns.definition import PATTERNS

pytestmark = pytest.mark.slow
pytest.importorskip("iree.compiler")


def test_each_known_value_of_a_kernel(tmp_path):
    found = list(kernel_cases())
    covered = {t.label.split()[0] for t in found} | {op.name[3:] for op in ELEMENTWISE}
    assert covered == {op.name[3:] for op in PATTERNS}
    assert not disagreements(found, tmp_path)


@pytest.mark.parametrize("generate", GENERATORS, ids=lambda each: each.__name__)
def test_random_graphs(generate, tmp_path):
    found = trials(generate, range(GENERATORS[generate]))
    assert len(found) > GENERATORS[generate] / 3
    assert not disagreements(found, tmp_path)
