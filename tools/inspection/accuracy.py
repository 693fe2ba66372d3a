"""The words that `compare` and `precision` share."""

import math
from argparse import Namespace

from xdsl_ge.interpreters.accuracy.deviation import Deviation
from xdsl_ge.tools.inspection.wording import Json


def error_text(error: float) -> str:
    return "NaN or infinite" if error == math.inf else f"{error:.2g}"


def tolerance_text(args: Namespace) -> str:
    return f"the tolerance of {args.tolerance:g}"


def error_noun(args: Namespace) -> str:
    return "mean error" if args.metric == "mean" else "error"


def error_as_json(error: float | None) -> float | str | None:
    """JSON has no number for infinity."""
    return "inf" if error == math.inf else error


def likeness_text(output: Deviation) -> str:
    cosine = "undefined" if output.cosine is None else f"{output.cosine:.6f}"
    difference = f"largest absolute difference {output.difference:.3g}"
    return f"cosine similarity {cosine}, {difference}"


def deviation_as_json(deviation: Deviation) -> Json:
    return {
        "error": error_as_json(deviation.error),
        "largest": deviation.peak,
        "largest_difference": error_as_json(deviation.difference),
        "elements": deviation.size,
        "nan": deviation.nans,
        "overflow": deviation.overflows,
        "underflow": deviation.underflows,
    }
