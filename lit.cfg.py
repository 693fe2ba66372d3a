"""lit's configuration: `lit test` runs every .mlir file under test/ and examples/."""

import os
import shutil
import sys

import lit.formats

config = globals()["config"]  # lit provides it.
root = os.path.dirname(os.path.abspath(__file__))

config.name = "xdsl-ge"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_source_root = root
config.test_exec_root = os.path.join(root, "build", "lit")
# These match base names at any depth, so a source folder's name would also drop its
# mirror under test/. Hidden folders such as .venv hold xDSL's own tests.
config.excludes = ["Inputs", "build", "venv"]
config.excludes += [name for name in os.listdir(root) if name.startswith(".")]
# A package with a suite of its own, which test/test_examples.py installs and runs.
config.excludes += ["double_neg"]

# The commands are those of the Python that runs lit, activated or not.
config.environment["PATH"] = os.pathsep.join(
    [os.path.dirname(sys.executable), os.environ["PATH"]]
)
for name in ("PYTHONPATH", "PYTHONPYCACHEPREFIX", "PYTHONDONTWRITEBYTECODE"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

if mlir_opt := shutil.which("mlir-opt-19") or shutil.which("mlir-opt"):
    config.available_features.add("mlir-opt")
    config.substitutions.append(("%mlir-opt", mlir_opt))
