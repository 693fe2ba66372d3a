import os

import lit.formats

config = globals()["config"]  # lit provides it.
config.name = "double-neg"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.environment.update(os.environ)
