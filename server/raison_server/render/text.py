"""What all renderings share: text made safe to show, and cut into prose, code and references."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from raison_server.answers.model import Citation
from raison_symbols.patterns import lazy

# Terminal escapes whole, then controls, marks that reorder text, and the stand-ins for bytes that were not UTF-8.
_ESCAPES = lazy(r"\x1b\[[0-9;?]*[A-Za-z]")
_UNSAFE = lazy("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LABEL = lazy(r"\b(?:[0-9a-f]{7}|(?:ADR|PR|MR|[Ii]ssue) \d+)\b")
_CODE_SPAN = lazy(r"(?<!`)(`{1,3})([^`]+)\1(?!`)")


class Piece(NamedTuple):
    kind: Literal["prose", "code", "reference"]
    text: str
    citation: Citation | None = None


def safe(text: str) -> str:
    """Keeps line breaks and tabs."""
    return _UNSAFE.sub(lambda found: " " if found[0].isspace() else "\ufffd", _ESCAPES.sub("", text))


def one_line(text: str) -> str:
    return " ".join(safe(text).split())


def pieces(text: str, citations: Sequence[Citation] = ()) -> Iterator[Piece]:
    """Citations that the text does not mention come after it."""
    labelled = {citation.label: citation for citation in citations}
    unmentioned = {citation.id: citation for citation in citations}
    parts = _CODE_SPAN.split(one_line(text))
    for prose, code in zip(parts[::3], [*parts[2::3], ""], strict=True):
        # Prose is cut only at a reference, so that no cut hides an address or an entity from a renderer.
        at = 0
        for word in re.finditer(_LABEL, prose):
            if citation := labelled.get(word[0]) or labelled.get(word[0].lower()):
                unmentioned.pop(citation.id, None)
                if word.start() > at:
                    yield Piece("prose", prose[at : word.start()])
                yield Piece("reference", word[0], citation)
                at = word.end()
        if prose[at:]:
            yield Piece("prose", prose[at:])
        if code:
            yield Piece("code", code)
    for number, citation in enumerate(unmentioned.values()):
        yield Piece("prose", ", " if number else " ")
        yield Piece("reference", citation.label, citation)
