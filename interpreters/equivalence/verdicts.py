"""What the check of passes finds, as data."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from xdsl_ge.dialects.diagnostics import Diagnostic, GeError

Verdict = Literal["rejected", "no verdict", "accepted", "unchanged"]
"""From the worst to the best."""

_rank = get_args(Verdict).index

GIVE_INPUTS = "give inputs that suit the graph, with --check-input"


class RejectedError(GeError):
    """A pass has made a graph wrong."""


class NoVerdictError(GeError):
    """A pass has changed something that the check could not judge."""


class PassVerdict(NamedTuple):
    name: str
    verdict: Verdict
    reason: str = ""


@dataclass
class CheckReport:
    """It is true if no pass was rejected or left without a verdict."""

    passes: dict[str, PassVerdict] = field(default_factory=lambda: {})
    """By name, in order. One that ran several times has its worst verdict."""
    not_checked: list[str] = field(default_factory=lambda: [])
    diagnostics: list[Diagnostic] = field(default_factory=lambda: [])

    @property
    def verdict(self) -> Verdict:
        verdicts: list[Verdict] = [each.verdict for each in self.passes.values()]
        return min(verdicts, key=_rank) if verdicts else "unchanged"

    def __bool__(self) -> bool:
        return self.verdict in ("accepted", "unchanged")

    def record(self, name: str, verdict: Verdict, reason: str = "") -> None:
        known = self.passes.get(name)
        if known is None or _rank(verdict) < _rank(known.verdict):
            self.passes[name] = PassVerdict(name, verdict, reason)
