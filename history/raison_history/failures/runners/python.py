"""pytest and unittest."""

import re
from collections import deque
from collections.abc import Iterator

from raison_history.failures import messages
from raison_history.failures.console import counted, until
from raison_history.failures.frames import frames, is_foreign
from raison_history.failures.names import of_pytest
from raison_history.failures.results import Results
from raison_symbols.patterns import lazy

_NODE = r"(?P<node>[^\s:\[]++(?<=\.py)(?:::[^\s\[]++(?:\[.*?\])?)?)"
_WORD = r"(?P<word>PASSED|FAILED|ERROR|RERUN)"
_VERBOSE = lazy(rf"{_NODE}(?: <- \S++)? {_WORD}(?: ++[\[\d].{{0,20}})?$")
_SUMMARY = lazy(rf"(?:\[gw\d+\] (?:\[[ \d%/]++\] )?)?{_WORD} {_NODE}(?: - (?P<message>.*))?$")
_PART = lazy(r"={3,}+ (.+) ={3,}$")
_HEADER = lazy(
    r"_++ (?!_ )(?:(?P<error>ERROR) (?:at \w+ of |(?P<collecting>collecting ))|\[doctest\] )?(?P<name>.+) _+$"
)
_CAPTURED = lazy(r"-{3,}+ (?:Captured |generated |coverage)")
_TOTALS = lazy(r"=*+ ?(?:\d+ [a-z]++(?: [a-z]{3,}+)?(?:, )?)++ in [\d.]++ ?s(?:econds)?\b")
_ONE_LINE = lazy(r"\S.*?\.py:\d+: (.+)")

_CASE = r"(?P<method>\w++) \((?P<owner>\w++(?:\.\w++)*+)\)"
_STARTED = lazy(rf"{_CASE}(?: \.\.\.|$)")
_FAILED = lazy(rf"(?:FAIL|ERROR): {_CASE}")
_RAN = lazy(r"Ran (\d{1,9}) tests? in [\d.]+s$")


def pytest(lines: list[str], results: Results) -> None:
    outcomes: list[tuple[str, str]] = []
    said: dict[tuple[str, str], str] = {}
    for at, line in enumerate(lines):
        if ".py" in line and (found := _SUMMARY.match(line) or _VERBOSE.match(line)):
            outcomes.append(outcome := (found["word"], found["node"]))
            if outcome[0] in ("FAILED", "ERROR"):
                # The summary comes last, and is in the order of the tracebacks.
                said.pop(outcome, None)
                said[outcome] = found.groupdict().get("message") or ""
        elif _TOTALS.match(line):
            results.total += counted(line, "passed", "failed", "error", "errors")
        elif "= test session starts =" not in line:
            continue
        results.saw(at)
    waiting: dict[tuple[str, str], deque[str]] = {}
    for word, node in said:
        path, bracket, parameters = node.partition("[")
        title = path.partition("::")[2].replace("::", ".") + bracket + parameters
        waiting.setdefault((word, title or node), deque()).append(node)
    unnamed = []
    for header, detail in _tracebacks(lines, results):
        if header is None:
            unnamed.append(detail)
            continue
        nodes = waiting.get((header["error"] or "FAILED", header["name"]))
        node = nodes.popleft() if nodes else ""
        test = "" if header["collecting"] else _name(node) if node else _guessed(header["name"], detail)
        summary = said.get((header["error"] or "FAILED", node))
        results.fail(test, messages.of_python(detail) or summary or messages.headline(detail), detail)
    left = {node for (word, _), nodes in waiting.items() if word == "FAILED" for node in nodes}
    failed = [node for word, node in said if word == "FAILED" and node in left]
    if len(unnamed) == len(failed):
        for node, detail in zip(failed, unnamed, strict=True):
            results.fail(_name(node), _ONE_LINE.sub(r"\1", detail[-1]), detail)
    elif not failed:
        for detail in unnamed:
            results.fail("", _ONE_LINE.sub(r"\1", detail[-1]), detail)
    for word, node in outcomes:
        if word == "PASSED":
            if ("ERROR", node) not in said:
                results.succeed(_name(node))
        elif "::" in node or node in waiting.get((word, node), ()):
            results.fail(_name(node), said.get((word, node), ""))


def _name(node: str) -> str:
    return of_pytest(node) if "::" in node else ""


def _guessed(title: str, detail: list[str]) -> str:
    """With no summary, only the traceback says which file a test is in."""
    function = title.partition("[")[0].rpartition(".")[2]
    own = [frame for frame in frames("\n".join(detail)) if not is_foreign(frame)]
    own = [frame for frame in own if frame.symbol == function] or own
    relative = own and not re.match(r"/|\w:|\.\.", own[-1].path)
    return of_pytest(f"{own[-1].path}::{title}") if relative else title


def _tracebacks(lines: list[str], results: Results) -> Iterator[tuple[re.Match[str] | None, list[str]]]:
    """`--tb=line` prints no headers. A paste may start at a header."""
    part, at = "", 0
    while at < len(lines):
        line, at = lines[at], at + 1
        if found := _PART.match(line):
            part = found[1]
        elif part in ("", "FAILURES", "ERRORS") and (header := _HEADER.match(line)):
            end = until(lines, at, lambda each: _HEADER.match(each) or _PART.match(each) or _TOTALS.match(each))
            detail, at = lines[at:end], end
            detail = detail[: until(detail, 0, _CAPTURED.match)]
            if part or messages.of_python(detail):
                results.saw(end - 1)
                yield header, detail
        elif part == "FAILURES" and _ONE_LINE.match(line):
            yield None, [line]


def unittest(lines: list[str], results: Results) -> None:
    running, at = "", 0
    while at < len(lines):
        line, at = lines[at], at + 1
        if found := _FAILED.match(line):
            end = until(lines, at + 2, lambda each: each.startswith(("=" * 70, "-" * 70)) or _FAILED.match(each))
            detail, at = lines[at:end], end
            detail = [each for each in detail if each != "-" * 70]
            whole = found["method"].startswith(("setUp", "tearDown")) or "unittest.loader." in found["owner"]
            results.fail("" if whole else _case(found), messages.of_python(detail), detail)
        elif found := _RAN.match(line):
            results.total += int(found[1])
        else:
            running = _case(found) if (found := _STARTED.match(line)) else running
            if not (running and (line.endswith(" ... ok") or line == "ok")):
                running = "" if re.search(r" \.\.\. (?:FAIL|ERROR|skipped|expected|unexp)", line) else running
                continue
            results.succeed(running)
            running = ""
        results.saw(at - 1)


def _case(found: re.Match[str]) -> str:
    """Python 3.11 began to print the method twice."""
    return f"{found['owner'].removesuffix('.' + found['method'])}.{found['method']}"
