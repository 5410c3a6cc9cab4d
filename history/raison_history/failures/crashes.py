"""Stack traces and last words that no test runner has framed."""

import re
from collections.abc import Callable

from raison_history.failures import messages
from raison_history.failures.console import indent, until
from raison_history.failures.results import Results
from raison_symbols.patterns import lazy

_Crash = tuple[str, int]
"""The message, and the line after the last."""

_CHAINED = ("During handling of the above exception", "The above exception was the direct cause")
_UNCAUGHT = lazy(r'\s*+(?:Uncaught (?:\(in promise\) )?|Exception in thread "[^"]*+" |Caused by: |E {3,})?')
_AT = lazy(r"\s*+at \S.*(?:\d|\))(?: \{| ~?\[.*\])?$|\s*+[\w$.<>/]*+@\w+://")
_IN_TRACE = lazy(r"\s++\S|at |Caused by: |\.\.\. \d+ |[\w$.<>/]*+@\w+://")
_IN_GO_TRACE = lazy(r"$|\s|goroutine |created by |\[signal |panic|[^\s(]++\(.*\)$")
_SANITIZER = lazy(r"(?:==\d+== ?(?:ERROR|WARNING)|WARNING(?=: Thread)): (\w+Sanitizer: .+?)(?: on | \(p[ci]|: 0x|$)")
_LAST_WORDS = [
    lazy(pattern)
    for pattern in (
        r"(?:[^\s:]++: )?\S+:\d++: .{1,300}?: (Assertion [`'].*' failed)\.$",
        r"(Assertion failed: .+), (?:function \w+, )?file ",
        r"\S+:\d++:\d++: (runtime error: .+)",
    )
]
_SIGNAL = lazy(r"(?:.{0,200}: line \d+: ++\d+ )?(Segmentation fault|Bus error)(?:: \d+| ++\(core dumped\).*|  .*)?$")
_MESSAGE_LINES = 30


def read(lines: list[str], results: Results) -> None:
    at = 0
    while at < len(lines):
        crash = next(filter(None, (reader(lines, at) for reader in _READERS)), None) if lines[at] else None
        if crash and crash[0]:
            results.fail("", crash[0], lines[at : crash[1]])
        at = max(at + 1, crash[1] if crash else 0)


def read_lone(lines: list[str], results: Results) -> None:
    """An error with no trace. It is weak evidence, so it counts only at the start of a line."""
    margin = min((indent(line) for line in lines if line), default=0)
    for at in reversed(range(len(lines))):
        line = lines[at][margin:]
        said = _bare(line) if not indent(line) else ""
        asked = said.endswith("?") and not re.search(r"Did you |Perhaps you |Maybe you ", said)
        if (messages.ERROR.match(said) and ": " in said and not asked) or re.match(r"E {3,}assert ", line):
            # What is around it may be a piece of pytest's traceback.
            results.fail("", said, lines[max(at - 200, 0) : at + 20] if line.startswith("E ") else [line])
        elif messages.GO_PANIC.match(line) and not asked:
            results.fail("", messages.of_go([line]), [line])
        elif found := _SIGNAL.match(line):
            results.fail("", found[1], [line])
        else:
            continue
        return


def _bare(line: str) -> str:
    return _UNCAUGHT.sub("", line, count=1)


def _python(lines: list[str], start: int) -> _Crash | None:
    if not ("Traceback (most recent call last):" in lines[start] or messages.PYTHON_FRAME.match(lines[start])):
        return None
    at, depth = start, None
    while at < len(lines):
        line, at = lines[at], at + 1
        if messages.PYTHON_FRAME.match(line):
            depth = indent(line)
        elif depth is None:
            if at > start + 1 and line and "Traceback" not in line:
                return "", at - 1
        elif line and not line.startswith("  |") and (indent(line) < depth or messages.ERROR.match(line)):
            near = lines[at : at + 6]
            link = until(near, 0, lambda each: each.lstrip().startswith(_CHAINED) or "Traceback" in each)
            if link == len(near) or "Traceback" in near[link]:
                break
            at, depth = at + link + 1, None
    message = messages.of_python(lines[start:at])
    return message if re.match(r"[\w.<>]++(?::|$)", message) else "", at


def _thrown(lines: list[str], start: int) -> _Crash | None:
    """JavaScript's and Java's."""
    if not messages.ERROR.match(said := _bare(lines[start])):
        return None
    near = lines[start + 1 : start + _MESSAGE_LINES]
    first = until(near, 0, lambda line: _AT.match(line) or messages.ERROR.match(_bare(line)))
    if first == len(near) or not _AT.match(near[first]):
        return None
    end = until(lines, start + 1 + first, lambda line: not _IN_TRACE.match(line))
    return messages.headline([said, *near[:first]]), end


def _go(lines: list[str], start: int) -> _Crash | None:
    if not messages.GO_PANIC.match(lines[start].lstrip()):
        return None
    if not any(line.lstrip().startswith("goroutine ") for line in lines[start : start + 10]):
        return None
    return messages.of_go([lines[start]]), until(lines, start + 1, lambda line: not _IN_GO_TRACE.match(line))


def _rust(lines: list[str], start: int) -> _Crash | None:
    if not messages.RUST_PANIC.match(lines[start].lstrip()):
        return None
    end = until(lines, start + 2, lambda line: not line.startswith((" ", "stack backtrace:")))
    return messages.of_rust(lines[start:end]), end


def _c(lines: list[str], start: int) -> _Crash | None:
    line = lines[start].lstrip()
    if found := _SANITIZER.match(line):
        # The first stack is the fault's; others say where the memory came from.
        near = lines[start : start + 200]
        first = until(near[:10], 0, lambda each: each.lstrip().startswith("#0 "))
        depth = until(near, first, lambda each: not each.lstrip().startswith("#")) if first < 10 else 1
        return found[1], start + depth
    if "ssertion " in line or "runtime error" in line:
        for found in filter(None, (pattern.match(line) for pattern in _LAST_WORDS)):
            return found[1], until(lines, start + 1, lambda each: not each.lstrip().startswith("#"))
    return None


_READERS: tuple[Callable[[list[str], int], _Crash | None], ...] = (_python, _thrown, _go, _rust, _c)
