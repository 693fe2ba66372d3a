"""
Files that each release wrote of one graph, which every later release must open whole.
Never write them again: add a folder for a new release.
"""

import shutil
import subprocess
from pathlib import Path

import pytest
from round_trips import exported, from_text, meaning, read, write

from xdsl_ge.formats.files import format_of
from xdsl_ge.formats.mlir.text import Style

FOLDER = Path(__file__).parent / "Inputs" / "0.1"
MLIR_OPT = shutil.which("mlir-opt-19") or shutil.which("mlir-opt")

NAMES = ["typed.mlir", "custom.mlir", "generic.mlir", "model.txt", "model.air"]


@pytest.fixture(scope="module")
def expected():
    return meaning(from_text((FOLDER / "model.txt").read_text("utf-8")))


@pytest.mark.parametrize("release", ["0.1", "0.2"])
@pytest.mark.parametrize("name", NAMES)
def test_a_sample_opens_whole(release, name):
    folder = FOLDER.with_name(release)
    module = read((folder / name).read_bytes(), format_of(name))
    written = from_text((folder / "model.txt").read_text("utf-8"))
    assert meaning(exported(module)) == meaning(written)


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
