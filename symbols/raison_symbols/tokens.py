"""Code as tokens, so that formatting can be told from change without keeping a syntax tree."""

import functools
import re
import textwrap
from collections.abc import Iterable
from itertools import filterfalse, pairwise

from raison_symbols.languages.record import Language
from raison_symbols.patterns import lazy

_PUNCTUATION = frozenset(bytes([byte]) for byte in b"(){}[],;.:\x01")
_WEIGHTLESS = b" \t\n\r\f\v(){}[],;.:\x01\\\"'0uU"
_OPENERS = frozenset((b"(", b"[", b"{"))
_CLOSERS = frozenset((b")", b"]", b"}"))
_BEFORE_WHOLE_EXPRESSION = frozenset(b"= return yield if elif while in assert import with =>".split())
_AFTER_WHOLE_EXPRESSION = frozenset((b":", b";", b",", b")", b"}"))
_WORD_OPERATORS = frozenset(b"and or in is not as instanceof".split())
_BLOCK_OPENERS = frozenset(b"if elif else for while try except finally with async".split())
_COMMENT_EDGE = lazy(r"""\A(?:/\*+!?|--\[=*\[|=begin|[rRuU]?(?:\"\"\"|'''|["']))|(?:(?<!\*)\*++/|\]=*\]|=end)\s*\Z""")
_CLOSING_QUOTE = lazy(r"""(?:\"\"\"|'''|["'])\Z""")
_LINE_MARK = lazy(r"^[ \t]*(?://[/!]?|#+:?|--+|\*(?![*\w]))[ \t]?", re.MULTILINE)
# The marks of Elixir's and Erlang's documentation, and of comments in Erlang, Haskell, OCaml and R.
_OTHER_MARKS = lazy(
    r"""[@-](?:module|type)?doc[ \t]+(?:~[sS])?(".*")\.?|\(\*+(.*)\*\)|\{-(?: ?\|)?(.*)-\}"""
    r"|(?:%+(?: @doc\b)?|#'(?!\S)|-- ?[|^](?!\S*\|))(.*)",
    re.DOTALL,
)
_SUMMARY_TAG = lazy(r"</?summary>")


@functools.cache
def _lexer(language: Language, newlines: bool = False) -> re.Pattern[bytes]:
    """Skips spacing and comments, and matches a token in group 1, which is empty at the end of the text."""
    newline, space = (r"\n[ \t]*|", r"[^\S\n]") if newlines else ("", r"\s")
    token = rf"{newline}{language.strings}|[\w\x80-\xff]+|\\\S|=>|[-+*/%&|^<>=!]=|&&|\|\||\+\+|--|[^\s\\]"
    return re.compile(rf"{space}*+(?:(?:{language.comments}|\\(?!\S)){space}*+)*+({token}|\Z)".encode())


@functools.cache
def _comment_finder(language: Language) -> re.Pattern[bytes]:
    """Group 1 marks a comment. It comes last, so that `re` can skip ahead to the characters that start a match."""
    return re.compile(rf"(?:{language.comments})()|{language.strings}|\\\S".encode())


def _tokens(lexer: re.Pattern[bytes], text: bytes) -> list[bytes]:
    found = lexer.findall(text)
    if lexer.groups > 1:
        found = [groups[0] for groups in found]
    while found and not found[-1]:
        found.pop()
    return found


def code(text: bytes, language: Language) -> list[bytes]:
    return _tokens(_lexer(language), text)


def comments(text: bytes, language: Language) -> list[bytes]:
    return [found[0] for found in _comment_finder(language).finditer(text) if found.lastindex == 1]


def without_comments(text: bytes, language: Language) -> bytes:
    """The text with each comment blanked. Lines keep their numbers."""
    return _comment_finder(language).sub(lambda m: b" " + b"\n" * m[0].count(b"\n") if m.lastindex == 1 else m[0], text)


def weight(text: bytes, its_comments: Iterable[bytes] = ()) -> int:
    """How many bytes of code no formatter would add or drop. If it differs, so does the code: no tokens are needed."""
    return len(text.translate(None, _WEIGHTLESS)) - len(b"".join(its_comments).translate(None, _WEIGHTLESS))


def differ_in_weight(old: bytes, new: bytes, language: Language) -> bool:
    if language.has_block_comments:
        return weight(old, comments(old, language)) != weight(new, comments(new, language))
    # Without telling comments from strings, which in a shell script means reading every word.
    tails = re.compile(language.comments.encode())
    return weight(old) != weight(new) and tails.findall(old) == tails.findall(new)


def words(tokens: list[bytes]) -> list[bytes]:
    return [token.replace(b"'", b'"') for token in filterfalse(_PUNCTUATION.__contains__, tokens)]


def split_words(tokens: list[bytes]) -> list[bytes]:
    """The same, with each string cut at its spaces."""
    return b" ".join(filterfalse(_PUNCTUATION.__contains__, tokens)).replace(b"'", b'"').split()


def remarks(comments: Iterable[bytes]) -> list[str]:
    return [word for comment in comments for word in prose(comment).split()]


def prose(comment: bytes) -> str:
    """A comment or docstring without its markers."""
    text = comment.decode(errors="replace").strip()
    if marked := _OTHER_MARKS.fullmatch(text):
        if marked[1] is None:
            return textwrap.dedent(marked[marked.lastindex or 0]).strip()
        text = marked[1]
    if text.lstrip("rRuU")[:1] in ("'", '"'):
        first, _, rest = _CLOSING_QUOTE.sub("", _COMMENT_EDGE.sub("", text, count=1)).partition("\n")
        return f"{first}\n{textwrap.dedent(rest)}".strip()
    return _SUMMARY_TAG.sub("", _LINE_MARK.sub("", _COMMENT_EDGE.sub("", text))).strip()


def same_code(old: list[bytes], new: list[bytes], language: Language) -> bool:
    """Whether two runs of tokens differ only in what a formatter changes."""
    if old == new:
        return True
    return words(old) == words(new) and _plain(old, language) == _plain(new, language)


def _plain(tokens: list[bytes], language: Language) -> list[bytes]:
    """Tokens with one kind of quote, and without optional commas, semicolons and brackets."""
    if language.free_quotes:
        tokens = [token.replace(b"'", b'"') for token in tokens]
    padded = [b"=", *tokens, b";"]
    optional: set[int] = set()
    opened: list[int] = []
    for at, token in enumerate(padded[:-1]):
        after = padded[at + 1]
        if token in _OPENERS:
            opened.append(at)
        elif token in _CLOSERS and opened:
            start = opened.pop()
            ends = after in _AFTER_WHOLE_EXPRESSION or (after[:1].isalpha() and after not in _WORD_OPERATORS)
            whole = padded[start - 1] in _BEFORE_WHOLE_EXPRESSION and ends
            if token == b")" and (whole or (after == b"=>" and at - start == 2)):
                optional.update((start, at))
            # In `(a,)` the comma makes a tuple.
            caller = padded[start - 1]
            call = caller not in _BEFORE_WHOLE_EXPRESSION and (caller[-1:].isalnum() or caller in _CLOSERS)
            lone = token == b")" and not call and start > 1 and padded[start : at - 1].count(b",") == 0
            if padded[at - 1] == b"," and not (lone and language.indented):
                optional.add(at - 1)
        elif token == b";" and language.free_semicolons:
            optional.add(at)
    return [token for at, token in enumerate(padded) if at not in optional]


def nesting(text: bytes, language: Language) -> list[int]:
    """How many blocks deep each statement of a body lies, whether or not it has a line to itself."""
    found = _tokens(_lexer(language, newlines=True), text.replace(b"\\\n", b" "))
    levels: list[int] = []
    depths: list[int] = []
    brackets, opens_block = 0, False
    for token, after in pairwise([b";", *found]):
        brackets += (token in _OPENERS) - (token in _CLOSERS)
        if brackets or after[:1] == b"\n" or after == b"\x01":
            continue
        if token[:1] == b"\n":
            width = len(token.expandtabs())
            levels = [level for level in levels if level < width] + [width]
            depths.append(len(levels))
        elif token == b";":
            depths.append(depths[-1] if depths else 1)
        elif token == b":" and opens_block and after != b"=":
            depths.append(depths[-1] + 1)
        else:
            continue
        opens_block = after in _BLOCK_OPENERS
    return depths
