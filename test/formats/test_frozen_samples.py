"""
Files that each release wrote of its graphs, which every later release must open whole.
Never write them again: add a folder for a new release.
"""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from round_trips import exported, from_text, meaning, read, write

from xdsl_ge.formats.files import format_of
from xdsl_ge.formats.mlir.text import Style
from xdsl_ge.tools import api

FOLDER = Path(__file__).parent / "Inputs" / "0.1"
SECOND, THIRD = FOLDER.with_name("0.2"), FOLDER.with_name("0.3")
MLIR_OPT = shutil.which("mlir-opt-19") or shutil.which("mlir-opt")

NAMES = ["typed.mlir", "custom.mlir", "generic.mlir", "model.txt", "model.air"]
NORMS = ["norm.mlir", "norm.txt", "norm.air"]
UNITS = ["unit.mlir", "unit.txt", "unit.air"]


@pytest.fixture(scope="module")
def expected():
    return meaning(from_text((FOLDER / "model.txt").read_text("utf-8")))


@pytest.mark.parametrize(
    ("path", "text"),
    [(folder / name, "model.txt") for folder in (FOLDER, SECOND) for name in NAMES]
    + [(SECOND / name, "norm.txt") for name in NORMS]
    + [(THIRD / name, "unit.txt") for name in UNITS],
)
def test_a_sample_opens_whole(path, text):
    module = read(path.read_bytes(), format_of(path.name))
    written = from_text(path.with_name(text).read_text("utf-8"))
    assert meaning(exported(module)) == meaning(written)


@pytest.mark.parametrize("name", NAMES)
def test_a_network_in_blocked_formats_gives_what_its_source_did(name):
    run = api.run(api.load(SECOND / name), {"image": np.ones((1, 3, 8, 8), np.float32)})
    np.testing.assert_allclose(run.outputs["scores"], [[11.976, 20.026, 11.272]], 3e-3)


@pytest.mark.parametrize("name", NORMS)
@pytest.mark.parametrize(("given", "length"), [({}, 500), ({"scale": [2]}, 10)])
def test_outputs_keep_their_names_and_an_input_its_default(name, given, length):
    run = api.run(api.load(SECOND / name), {"x": [[[1, 3, 4, 2]]], **given})
    assert list(run.outputs) == ["unit", "length"]
    assert run.outputs["length"].item() == length


def test_a_keep_dtype_file_still_keeps_its_nodes():
    """Without any one of the three, the length overflows."""
    module = api.load(SECOND / "norm.air")
    api.run_pipeline(module, f'ascend-pipeline{{keep-dtype="{SECOND / "keep.cfg"}"}}')
    assert api.run(module, {"x": [[[1, 3, 4, 2]]]}).outputs["length"].item() == 500


@pytest.mark.parametrize("name", UNITS)
def test_what_was_recorded_of_an_onnx_model_still_counts(name, tmp_path):
    with pytest.raises(api.GeError, match="specialised for the shape"):
        api.load(THIRD / name, input_shapes="x:2,2,2")
    api.save(module := api.load(THIRD / name), tmp_path / "unit.onnx")
    written = onnx.load(tmp_path / "unit.onnx").graph.node
    assert [n.op_type for n in written] == ["Reshape", "Mul", "Mul", "ReduceL2", "Div"]
    # The list has a node under atc's name, and one that was read as three.
    api.run_pipeline(module, f'ascend-pipeline{{keep-dtype="{THIRD / "keep.cfg"}"}}')
    y = api.run(module, {"x": [[[1, 2], [2, 4]]]}).outputs["y"]
    np.testing.assert_allclose(17 * y, [[1, 4, 4, 16]], 1e-6)


@pytest.mark.parametrize(
    "style",
    [
        Style(debuginfo=True),
        Style(generic=True, debuginfo=True),
        Style(generic=True, properties_as_attributes=True),
    ],
)
def test_the_other_styles_read_back(style, expected):
    text = write(read((FOLDER / "typed.mlir").read_bytes()), style=style)
    assert meaning(exported(read(text))) == expected


@pytest.mark.skipif(not MLIR_OPT, reason="needs mlir-opt")
def test_what_mlir_opt_reprints_reads_back(expected):
    options = ["--allow-unregistered-dialect", "--canonicalize", "--cse"]
    text = subprocess.check_output([MLIR_OPT, *options, FOLDER / "generic.mlir"])
    assert meaning(exported(read(text))) == expected
