"""A shell script cut where a block or a long quotation closes, so that an edit costs one part's parse."""

from raison_symbols.patterns import lazy

_CLOSE = lazy(rb"\n['\"}]\n\n")
_HEREDOC = lazy(rb"<<(?<!<<<)-? ?['\"\\]?([A-Za-z_]\w*+)")


def pieces(text: bytes) -> list[bytes]:
    """A cut inside a block or a quotation makes a syntax error, and is seen by that. One in a heredoc may not."""
    parts, start, at = [], 0, 0
    for close in _CLOSE.finditer(text):
        while at < close.start() and (opened := _HEREDOC.search(text, at, close.start())):
            at = _end_of_heredoc(text, opened[1], opened.end())
        if at <= close.start():
            parts.append(text[start : close.end()])
            start = at = close.end()
    return [*parts, text[start:]]


def _end_of_heredoc(text: bytes, tag: bytes, at: int) -> int:
    while (found := text.find(tag + b"\n", at)) >= 0:
        at = found + len(tag)
        if text[found - 1] in b"\n\t":
            return at
    return len(text)
