"""From the captures of a language's query to definitions."""

import re
import sys
from typing import NamedTuple

import tree_sitter

from raison_symbols import parsing
from raison_symbols.languages import declarators
from raison_symbols.languages.record import Language
from raison_symbols.model import Code, Span
from raison_symbols.patterns import lazy

MAX_NESTING = 32
_KINDS = ("function", "class", "type", "constant", "scope", "local")
_OWNER_NOISE = lazy(r"<.*>|(?<=\w)\[.*\]|[*&?\s]", re.DOTALL)
_LICENCE = lazy(rb"copyright|SPDX-|\blicen[cs]ed\b", re.IGNORECASE)

_Captures = dict[str, list[tree_sitter.Node]]


class Placed(NamedTuple):
    """Lines count from 0, in the text that was read."""

    name: str
    code: Code
    start: int
    line: int
    end: int


class _Definition(NamedTuple):
    pattern: int
    kind: str
    captures: _Captures


class _Open(NamedTuple):
    """A definition that later ones may lie inside."""

    start: int
    end: int
    name: str
    code: Code | None
    has_methods: bool
    is_local: bool


_FILE = _Open(0, 0, "", None, has_methods=False, is_local=False)


def _precedence(definition: _Definition) -> tuple[int, int]:
    body = definition.captures.get("body")
    return definition.pattern, body[0].start_byte if body else sys.maxsize


class Reader:
    def __init__(self, text: bytes, language: Language, tree: tree_sitter.Tree) -> None:
        self._text = text
        self._language = language
        self._above: dict[int, tuple[int, bool]] = {}
        self._wrappers: dict[int, tree_sitter.Node] = {}
        self._used_wrappers: set[int] = set()
        self._docstrings: dict[int, int] = {}
        self._found: list[_Definition] = []
        for pattern, captures in tree_sitter.QueryCursor(parsing.query(language)).matches(tree.root_node):
            if nodes := captures.get("comment") or captures.get("attribute"):
                start, end = nodes[0].byte_range
                self._above[self._trim(end)] = start, "comment" in captures
                continue
            if "wrapper" in captures:
                self._wrap(captures["wrapped"][0], captures["wrapper"][0])
            if "docstring" in captures:
                start, end = captures["docstring"][0].byte_range
                self._docstrings[start] = end
            elif kind := next((kind for kind in _KINDS if kind in captures), None):
                if "declarator" in captures:
                    captures = declarators.parts(captures["declarator"][0]) | captures
                    if kind == "function" and "parameters" not in captures:
                        continue
                self._found.append(_Definition(pattern, kind, captures))

    def _wrap(self, wrapped: tree_sitter.Node, wrapper: tree_sitter.Node) -> None:
        """Of several definitions in one wrapper, as in `int a = 1, b = 2;`, only the first takes its start."""
        if wrapper.id not in self._used_wrappers:
            self._used_wrappers.add(wrapper.id)
            self._wrappers[wrapped.id] = wrapper

    def _definitions(self) -> list[_Definition]:
        """In the order of the text. Where two patterns claim one name or one body, the earlier in the query wins."""
        names: set[int] = set()
        bodies: dict[int, int] = {}
        kept = []
        for definition in sorted(self._found, key=_precedence):
            pattern, kind, captures = definition
            node = captures[kind][0]
            name_at = captures["name"][0].start_byte if "name" in captures else -1 - node.start_byte
            if name_at in names:
                continue
            if "body" not in captures or bodies.setdefault(captures["body"][0].id, pattern) == pattern:
                names.add(name_at)
                kept.append((node.start_byte, -node.end_byte, name_at, definition))
        return [entry[-1] for entry in sorted(kept)]

    def read(self) -> list[Placed]:
        text = self._text
        placed: list[Placed] = []
        around: list[_Open] = []
        previous = None
        for _, kind, captures in self._definitions():
            node = captures[kind][0]
            end = self._trim(node.end_byte)
            # Names that share one declaration, as in `const a, b = 1, 2`, do not own each other.
            while around and (end > around[-1].end or node.start_byte >= around[-1].end or node == previous):
                around.pop()
                previous = None
            outer = around[-1] if around else _FILE
            if len(around) >= MAX_NESTING or (outer.is_local and (kind == "constant" or "top" in captures)):
                continue
            own_owners = [name for owner in captures.get("owner", ()) if (name := self._owner_name(owner))]
            owners = [outer.name, *own_owners] if outer.name else own_owners
            if kind in ("scope", "local"):
                name = ".".join(filter(None, [*owners, *map(self._owner_name, captures.get("name", ()))]))
                around.append(_Open(node.start_byte, end, name, None, "method" in captures, kind == "local"))
                continue
            name, name_at = self._name(captures)
            if not name:
                continue

            if kind == "function" and (outer.has_methods or own_owners or "method" in captures):
                kind = "method"
            start, end = self._extent(node)
            code = self._code(kind, name, ".".join(owners), (start, end), name_at, captures)
            parent = next((outer for outer in reversed(around) if outer.code), _FILE)
            if parent.code and start >= parent.start + parent.code.body_span[0] and end <= parent.end:
                parent.code.members.append(((start - parent.start, end - parent.start), code))
            line = captures["name"][0].start_point[0]
            first, last = line - text.count(b"\n", start, name_at), line + text.count(b"\n", name_at, end)
            placed.append(Placed(code.qualified_name, code, first, line, last))
            has_methods = kind in ("class", "type") or (kind == "constant" and "method" in captures)
            around.append(_Open(start, end, placed[-1].name, code, has_methods, code.callable))
            previous = node
        return placed

    def _name(self, captures: _Captures) -> tuple[str, int]:
        """The name and its offset. It may run over several nodes, as `operator +` does."""
        if "name" not in captures:
            return "", 0
        start, end = captures["name"][0].start_byte, captures["name"][-1].end_byte
        if self._text.startswith(b"`", start) and end - start > 2:
            start, end = start + 1, end - 1
        return " ".join(self._text[start:end].decode(errors="replace").split()), start

    def _owner_name(self, node: tree_sitter.Node) -> str:
        """`*Cache[K]`, `Cache<K>` and `ns::Cache` as dotted names."""
        name = self._text[node.start_byte : node.end_byte].decode(errors="replace")
        if self._language.owner_noise:
            name = re.sub(self._language.owner_noise, "", name)
        return re.sub(r"::|[:\\]", ".", _OWNER_NOISE.sub("", name)).strip(".")

    def _extent(self, node: tree_sitter.Node) -> Span:
        """From the doc comment to the end. A wrapper gives its end too, unless more than a semicolon is left in it."""
        end = self._trim(node.end_byte)
        while wrapper := self._wrappers.get(node.id):
            node = wrapper
            if wrapper.end_byte - end < 4 and self._text[end : wrapper.end_byte].strip() == b";":
                end = wrapper.end_byte
        return self._with_preamble(node.start_byte), end

    def _code(self, kind: str, name: str, owner: str, span: Span, name_at: int, captures: _Captures) -> Code:
        start, end = span
        body_start = min(captures["body"][0].start_byte, end) if "body" in captures else end
        docstring = None
        if body_start in self._docstrings:
            docstring = body_start - start, self._docstrings[body_start] - start
        if kind != "constant" and name_at < body_start < end and self._text[body_start] != ord("{"):
            # With no brace to mark it, a body starts where the head ends: its first member may have comments.
            while (above := self._above.get(body_start := self._trim(body_start))) and above[0] > name_at:
                body_start = above[0]
        low, high = captures["parameters"][0].byte_range if "parameters" in captures else (start, start)
        body, parameters = (body_start - start, end - start), (low - start, high - start)
        text = self._text[start:end]
        return Code(self._language, kind, name, owner, text, name_at - start, body, parameters, docstring)

    def _trim(self, end: int) -> int:
        text = self._text
        while end and text[end - 1] in b" \t\n":
            end -= 1
        return end

    def _with_preamble(self, start: int) -> int:
        """Reach back over the attributes and comments that belong to a definition, and over its indentation."""
        text = self._text
        while above := self._above.get(end := self._trim(start)):
            candidate, is_comment = above
            if is_comment:
                gap = text.count(b"\n", end, start)
                is_doc = text.startswith(b"/**", candidate) and not text.startswith(b"/***", candidate)
                reaches = gap <= 1 or (is_doc and candidate and not _LICENCE.search(text, candidate, end))
                trails_code = text[text.rfind(b"\n", 0, candidate) + 1 : candidate].strip()
                if trails_code or text.startswith(b"#!", candidate) or not reaches:
                    break
            start = candidate
        line_start = text.rfind(b"\n", 0, start) + 1
        return start if text[line_start:start].strip() else line_start
