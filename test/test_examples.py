"""The package as others install it: from a wheel, and with a pass of their own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "double_neg"
SOURCE_FOLDERS = "analysis dialects formats interpreters tools transforms".split()


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(project, target):
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--no-compile"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", target, project)


def test_a_pass_from_another_package_runs_between_ours(tmp_path):
    project = shutil.copytree(EXAMPLE, tmp_path / "double_neg")
    install(project, tmp_path / "site")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    assert "Passed: 1" in run("lit", "-v", project / "double_neg.mlir", env=environment)


@pytest.mark.parametrize(
    "name",
    [
        "double_neg.py",
        "pyproject.toml",
        "double_neg.mlir",
        "double_neg.pdl",
        "lit.cfg.py",
    ],
)
def test_the_guide_shows_the_example_as_it_is(name):
    guide = (ROOT / "docs" / "writing-a-pass.md").read_text(encoding="utf-8")
    assert (EXAMPLE / name).read_text(encoding="utf-8") in guide


def test_the_wheel_holds_every_module_under_xdsl_ge_and_nothing_else(tmp_path):
    project, site = tmp_path / "project", tmp_path / "site"
    for folder in (*SOURCE_FOLDERS, "test"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / folder, project / folder, ignore=ignore)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, project)
    install(project, site)

    assert {p.name for p in site.iterdir() if p.suffix != ".dist-info"} == {
        "bin",
        "xdsl_ge",
    }
    modules = {
        p.relative_to(ROOT) for f in SOURCE_FOLDERS for p in (ROOT / f).rglob("*.py")
    }
    package = site / "xdsl_ge"
    assert {p.relative_to(package) for p in package.rglob("*.py")} == modules
