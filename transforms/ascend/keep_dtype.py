"""atc's list of the nodes that keep their element type."""

from collections.abc import Sequence
from itertools import filterfalse
from pathlib import Path
from string import whitespace

from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, Reporter, did_you_mean, listing, quote
from xdsl_ge.dialects.ge.marks import KEEP_DTYPE
from xdsl_ge.dialects.ge.open_op import known_types
from xdsl_ge.dialects.ge.origins import atc_names, original_names

TYPE_PREFIX = "OpType::"


def read_keep_list(path: str, *, has_comments: bool = True) -> tuple[str, ...]:
    """The file's entries: a node's name or `OpType::Type` on each line."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig" if has_comments else "utf-8")
    except OSError as error:
        raise GeError(f"cannot read it: {error.strerror}", source=path) from error
    except UnicodeDecodeError as error:
        raise GeError("a keep-dtype file must be UTF-8 text", source=path) from error
    if "\0" in text:
        raise GeError("a keep-dtype file must be UTF-8 text", source=path)
    if not has_comments:  # To atc, a byte order mark is part of the first name.
        return tuple(filter(None, (x.strip(whitespace) for x in text.split("\n"))))
    # A name may hold a `#`, so a comment starts a line or follows a blank.
    lines = (f" {line}".replace("\t", " ") for line in text.split("\n"))
    entries = (line.partition(" #")[0].strip() for line in lines)
    return tuple(filter(None, entries))


def mark_listed(op: ModuleOp | ge.Graph, entries: Sequence[str]) -> set[str]:
    """Sets GE's mark, which passes hand on. Gives every entry that would match."""
    listed, known = set(entries), set[str]()
    for root in ge.root_graphs(op):
        renamed = atc_names(root)
        for node in root.all_nodes():
            names = {node.node_name, *original_names(node)}
            aliases = (alias for name in names for alias in renamed.get(name, ()))
            known |= (own := {*names, *aliases, TYPE_PREFIX + node.real_type})
            if not listed.isdisjoint(own):
                node.set(KEEP_DTYPE, 1)
    return known


def mark_kept(module: ModuleOp, entries: Sequence[str]) -> None:
    """Refuses a misspelt entry, which would leave its node in float16 unnoticed."""
    known = mark_listed(module, entries) if entries else set[str]()
    faults: list[str] = []
    for entry in filterfalse(known.__contains__, dict.fromkeys(entries)):
        op_type = entry.removeprefix(TYPE_PREFIX)
        if op_type != entry and op_type in known_types():
            Reporter().warning(None, f"keep-dtype: the model has no {op_type}")
        else:
            faults.append(entry)
    if faults:
        first, *others = map(quote, faults)
        nor = f" (nor {listing(others)})" if others else ""
        hint = did_you_mean(faults[0], sorted(known))
        raise GeError(f"keep-dtype: no node matches {first}{nor}{hint}")
