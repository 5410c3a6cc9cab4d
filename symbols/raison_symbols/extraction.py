"""Whether a new symbol was made from an older one that lives on: extracted from it, or copied."""

from typing import NamedTuple

from rapidfuzz.distance import Indel

from raison_symbols import tokens
from raison_symbols.match import Matching
from raison_symbols.model import Code, Symbol

_LEAST_EXTRACTED_WORDS = 10
_LEAST_COPIED_WORDS = 20
_LEAST_NAMESAKE_WORDS = 5


class Extraction(NamedTuple):
    takes_over: bool
    """The old function now forwards to this namesake, which has its code. That is a move that left a stub."""
    share: float
    old: Symbol


def extracted_from(new: Symbol, matching: Matching) -> Extraction | None:
    """The old function that gave up much of what `new` now does."""
    if not new.code.callable or len(new.code.words) < _LEAST_EXTRACTED_WORDS:
        return None
    runs, found = new.code.runs(), []
    for old, survivor, lost in matching.losses:
        if not (taken := len(runs & lost)):
            continue
        calls_it = survivor is not None and survivor.code.calls(new.code.name)
        # A new overload has a history of its own, though the old one may forward to it.
        elsewhere = old.code.owner != new.code.owner or new not in matching.appeared
        if calls_it and elsewhere and old.code.name == new.code.name and taken >= 0.5 * max(len(lost), len(runs) / 2):
            found.append(Extraction(True, taken / len(runs), old))
        elif taken >= (0.35 if calls_it else 0.7) * len(runs):
            found.append(Extraction(False, taken / len(runs), old))
    return max(found, key=lambda extraction: extraction[:2], default=None)


def telling_lines(symbol: Symbol) -> list[bytes]:
    """Lines by which to search for a symbol's original. A slight one can only be known by its name."""
    code = symbol.code
    # A line such as `T = TypeVar("T")` or `log = getLogger(__name__)` is an idiom, not a copy.
    if len(code.words) < (_LEAST_COPIED_WORDS if code.kind == "constant" else _LEAST_NAMESAKE_WORDS):
        return []
    if not code.callable or len(code.words) < _LEAST_COPIED_WORDS:
        return [code.text[code.text.rfind(b"\n", 0, code.name_at) + 1 :].partition(b"\n")[0].strip()]
    lines = {line.strip() for line in tokens.without_comments(code.own_body, code.language).split(b"\n")}
    return sorted((line for line in lines if len(line) >= 16 and b"\x01" not in line), key=lambda x: (-len(x), x))[:3]


def is_copy(old: Code, new: Code) -> float:
    """How alike the bodies are, or 0 if chance or a shared idiom could explain it."""
    if old.callable != new.callable:
        return 0.0
    score = Indel.normalized_similarity(old.words, new.words)
    if not new.callable or len(new.words) < _LEAST_COPIED_WORDS:
        return score if old.qualified_name == new.qualified_name and score >= 0.9 else 0.0
    if old.name == new.name:
        return score + 0.1 if score >= 0.85 else 0.0
    return score if score >= (0.9 if len(new.words) >= 3 * _LEAST_COPIED_WORDS else 0.97) else 0.0
