"""Where a text holds the words that were sought, and the words around them."""

from collections.abc import Callable, Sequence

from raison_history.search import words
from raison_history.search.query import Phrase, Term, Word
from raison_history.store.matching import tokens, words_of

_BEFORE, _AFTER = 80, 160

Finder = Callable[[list[list[str]]], list[str]]
"""Given the texts of each of some documents, gives an excerpt for each that matches, and "" for the others."""


def finder(sought: Sequence[Term]) -> Finder:
    needles = [
        (True, f" {words_of(term.word, stemmed=True)[0]} ")
        if isinstance(term, Word)
        else (False, f" {' '.join(term.words)}{'' if term.prefix else ' '}")
        for term in sought
        if isinstance(term, Word | Phrase)
    ]

    def excerpt(texts: list[str]) -> str:
        for text in texts:
            if spans := [span for stemmed, needle in needles if (span := _span(text, needle, stemmed))]:
                return around(text, *min(spans))
        for text in texts:
            for name in words.identifiers(text):
                if any(_span(words.parts(name), needle, stemmed) for stemmed, needle in needles):
                    return around(text, text.index(name), text.index(name) + len(name))
        return ""

    return lambda batch: list(map(excerpt, batch))


def _span(text: str, needle: str, stemmed: bool) -> tuple[int, int] | None:
    joined = f" {' '.join(words_of(text, stemmed))} "
    if (at := joined.find(needle)) < 0:
        return None
    found, data = tokens(text)[joined.count(" ", 0, at) :][: len(needle.split())], text.encode(errors="replace")
    return len(data[: found[0].start].decode()), len(data[: found[-1].end].decode())


def around(text: str, start: int, end: int) -> str:
    """Never empty."""
    end = min(end, start + _AFTER)
    before, after = text[:start], text[end:]
    if len(before) > _BEFORE:
        before = "…" + before[-_BEFORE:].split(" ", 1)[-1]
    if len(after) > (room := _AFTER - (end - start)):
        after = after[:room].rsplit(" ", 1)[0] + "…"
    return " ".join(f"{before}{text[start:end]}{after}".split()) or "…"
