"""Each simplifying pass, and all together, on the random graphs of `properties.py`."""

from unittest import mock

import numpy as np
import pytest
import random_graphs
from properties import REPAIR, Trial

from xdsl_ge.analysis.memory.conflicts import find_conflicts
from xdsl_ge.analysis.snapshot import snapshot
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.transforms.simplify import PASSES

EXACT = "ge-simplify{exact=true}"
ROUNDING = "fold-into-weights"
SINGLE_PASSES = [name for name in PASSES if name not in ("ge-simplify", ROUNDING)]


FAVOURED = [
    found._replace(weight=6 * found.weight)
    if found.family.endswith(("simplifiable", "layers"))
    else found
    for found in random_graphs.MOTIFS
]
"""All motifs, but those that give these passes work come up far more often."""


class SimplifyTrial(Trial):
    def __init__(self, seed):
        with mock.patch.object(random_graphs, "MOTIFS", FAVOURED):
            super().__init__(seed)

    def check(self):
        self.expected = self.run("values")
        checks = self.check_each, self.check_all, self.check_rounding, self.check_copies
        checks[self.seed % 4]()

    def check_each(self):
        try:
            self.apply("check-ops")
            is_valid = True
        except GeError:
            is_valid = False
        for name in self.rng.sample(SINGLE_PASSES, len(SINGLE_PASSES)):
            self.apply(name)
        self.check_results("values")
        self.check_order()
        if is_valid:
            self.apply("check-ops")

    def check_all(self):
        self.apply(EXACT)
        self.check_results("values")
        self.check_order()
        before = snapshot(self.module)
        self.apply(EXACT)
        assert snapshot(self.module) == before, "it stopped short of a fixed point"

    def check_rounding(self):
        self.apply(ROUNDING)
        self.module.verify()
        self.check_order()
        for old, new in zip(self.expected, self.run("values"), strict=True):
            for name, wanted in old.outputs.items():
                if wanted is None or new.outputs[name] is None:
                    assert new.outputs[name] is wanted
                    continue
                bound = 1e-4 * max(np.abs(wanted).max(), 1)
                np.testing.assert_allclose(new.outputs[name], wanted, 0, bound)

    def check_copies(self):
        """The copies that a graph needs on the device stay."""
        self.apply(REPAIR)
        # A loop with dynamic shapes is not repaired, and may come to lose them.
        is_repaired = not find_conflicts(self.graph)
        for name in "remove-identities", "merge-transposes", "merge-reshapes":
            self.apply(name)
        faults = find_conflicts(self.graph) if is_repaired else []
        assert not faults, f"a conflict is back: {faults[0].message}"
        self.check_results("values")

    def check_order(self):
        races = [c for c in find_conflicts(self.graph) if c.kind == "ambiguous"]
        assert not races, f"an order is lost: {races[0].message}"


@pytest.mark.parametrize("seed", range(100))
def test_simplifying_keeps_results_order_and_needed_copies(seed):
    SimplifyTrial(seed).check()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 2000))
def test_the_same_holds_on_many_more_graphs(seed):
    SimplifyTrial(seed).check()
