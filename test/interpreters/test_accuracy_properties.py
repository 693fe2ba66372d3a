"""The verdicts and cures for float16, held to onnxruntime on random models."""

import json
import random

import numpy as np
import onnx
import pytest
from onnx_models import expected_outputs, parse
from random_onnx import HARMLESS, RISKY, error_by_part, random_onnx

from xdsl_ge.interpreters.runner import RunOptions
from xdsl_ge.tools import api
from xdsl_ge.tools.ge_inspect import main
from xdsl_ge.tools.inspection.keep_search import KeepSearch

SEEDS = [*range(12), *(pytest.param(s, marks=pytest.mark.slow) for s in range(12, 100))]


@pytest.fixture
def trial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(*arguments):
        model, x = random_onnx(*arguments)
        onnx.save(model, "net.onnx")
        np.save("x.npy", x)
        (expected,) = expected_outputs(model, {"x": x})

        def error_after(passes):
            api.run_pipeline(module := api.load("net.onnx"), passes)
            return error_by_part(expected, api.run(module, {"x": x}).outputs["y"])

        return error_after

    return make


def inspect(capfd, *words):
    capfd.readouterr()
    with pytest.raises(SystemExit):
        main([*words, "net.onnx", "--input", "x.npy", "--json"])
    return json.loads(capfd.readouterr().out)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_op_of_the_users_rounds_once(trial, seed):
    assert trial(seed, HARMLESS)("ascend-pipeline") < 0.012


@pytest.mark.parametrize("seed", SEEDS)
def test_the_verdict_is_that_of_the_worst_part(trial, capfd, seed):
    error = trial(seed)("ascend-pipeline")
    (output,) = inspect(capfd, "compare")["outputs"]
    assert float(output["error"]) == pytest.approx(error, rel=0.01, abs=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_list_cures_the_model_as_written_and_as_compiled(trial, capfd, seed):
    error_after = trial(seed)
    assert inspect(capfd, "precision", "-o", "keep.cfg")["within_tolerance"]
    options = "{keep-dtype=keep.cfg spare-sizes=false}"
    assert error_after(f"assign-precision{options},insert-conversions") <= 0.0201
    assert error_after(f"ascend-pipeline{options}") <= 0.0201


@pytest.mark.parametrize("seed", SEEDS)
def test_a_rehearsal_gives_the_error_of_the_compiled_model(trial, seed):
    trial(seed)
    root = api.Session(api.load("net.onnx")).graph
    search = KeepSearch(root, RunOptions({"x": np.load("x.npy")}), 0.02)
    rng, form = random.Random(seed), search._written
    for share in 0, 0.5, 0.8:
        names = frozenset(name for name in search._order if rng.random() < share)
        compiled = search._error(form, names)
        assert search._rehearsed(form, names) == pytest.approx(compiled, rel=1e-3)


@pytest.mark.parametrize(
    "options", [{}, {"soc_version": "Ascend310P3"}, {"overflow": "saturate"}], ids=str
)
@pytest.mark.parametrize("kept", ["", "conv", "conv square y"])
def test_a_rehearsal_follows_the_chip(tmp_path, options, kept):
    model = parse("""(float[1,2,1,2] x) => (float[1,2,1,2] y)
        <float[2,2,1,1] w = {100.03, 7.001, -3.3, 50.01}> {
        conv = Conv(x, w) square = Mul(conv, conv) y = Sqrt(square)
    }""")
    onnx.save(model, path := tmp_path / "net.onnx")
    x = np.float32([1.0007, 3.1, 0.3003, 2.7]).reshape(1, 2, 1, 2)
    root = api.Session(api.load(path)).graph
    search = KeepSearch(root, RunOptions({"x": x}, **options), 0.02)
    trial = search._written, frozenset(kept.split())
    assert search._rehearsed(*trial) == search._error(*trial)


@pytest.mark.parametrize("claimed", [0, 1])
def test_a_misleading_rehearsal_changes_no_list(trial, capfd, monkeypatch, claimed):
    trial(0, RISKY)
    expected = inspect(capfd, "precision")["keep"]
    monkeypatch.setattr(KeepSearch, "_rehearsed", lambda *_: claimed)
    assert inspect(capfd, "precision")["keep"] == expected != []


def test_a_form_that_the_others_cure_spoils_is_cured_again(tmp_path, monkeypatch):
    model = parse("""(float[4] x) => (float[4] y) {
        same = Identity(x) a = Abs(same) b = Exp(a) c = Sin(b) y = Cos(c)
    }""")
    onnx.save(model, path := tmp_path / "net.onnx")
    root = api.Session(api.load(path)).graph
    search = KeepSearch(root, RunOptions(random_inputs=0), 0.02)

    def error(form, kept):
        if form is not search._written:
            return float("b" not in kept)
        return float("a" not in kept or ("b" in kept and "c" not in kept))

    monkeypatch.setattr(search, "_error", error)
    monkeypatch.setattr(search, "_rehearsed", error)
    assert [kept.name for kept in search.search().kept] == ["a", "b", "c"]
