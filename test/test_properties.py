"""A sample of `properties.py`, which tries any number of graphs as a command."""

import zlib

import pytest
import random_graphs
from properties import Trial
from random_graphs.scope import MOTIFS


@pytest.mark.parametrize("seed", range(200))
def test_passes_keep_results_and_repair_leaves_no_copy_missing_or_needless(seed):
    Trial(seed).check()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(200, 400))
def test_the_same_holds_on_large_graphs(seed):
    Trial(seed, size=8).check()


@pytest.mark.parametrize(
    "seeds", [range(4), pytest.param(range(4, 24), marks=pytest.mark.slow)], ids=str
)
@pytest.mark.parametrize(
    "motif",
    [motif for motif in MOTIFS if not (motif.nests or motif.needs)],
    ids=lambda motif: motif.make.__name__,
)
def test_each_motif_meets_each_main_pass(motif, seeds, monkeypatch):
    """A small sample seldom brings a rare motif and the pass for it together."""
    favoured = motif._replace(weight=100_000)
    monkeypatch.setattr(random_graphs, "MOTIFS", [*MOTIFS, favoured])
    start = zlib.crc32(motif.make.__name__.encode())
    for seed in seeds:
        Trial(start + seed, 2).check_main_passes()
        if seed % 2:
            Trial(start + seed, 2).check_all_clean_ups()
