"""Text as the search index takes it."""

import re

from raison_symbols.patterns import lazy

_IDENTIFIER = lazy(r"\b(?=\w*?(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2}|_))[A-Za-z_]\w{2,79}\b", re.ASCII)
_PART = lazy(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*")
_PLAIN = lazy(r"\b[a-z]{4,20}\b")


def identifiers(text: str) -> list[str]:
    """Words that are spelled as code, such as `retry_delay` and `AppContext`."""
    return list(dict.fromkeys(_IDENTIFIER.findall(text)))


def parts(identifier: str) -> str:
    return " ".join(_PART.findall(identifier)).lower()


def with_parts(text: str) -> str:
    """So that an identifier is found both whole and by its words."""
    return "\n".join([text, *map(parts, identifiers(text))])


def spellings(text: str) -> set[str]:
    return set(_PLAIN.findall(text.lower()))
