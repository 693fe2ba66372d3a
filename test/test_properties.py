"""A sample of `properties.py`, which tries any number of graphs as a command."""

import pytest
from properties import Trial


@pytest.mark.parametrize("seed", range(200))
def test_passes_keep_results_and_repair_leaves_no_copy_missing_or_needless(seed):
    Trial(seed).check()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(200, 400))
def test_the_same_holds_on_large_graphs(seed):
    Trial(seed, size=8).check()
