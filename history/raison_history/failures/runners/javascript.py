"""jest, vitest, mocha and node:test."""
# ruff: noqa: RUF001

import re

from raison_history.failures.console import counted, indent, until
from raison_history.failures.messages import headline
from raison_history.failures.names import of_titles
from raison_history.failures.results import Results
from raison_symbols.patterns import lazy

_FILE = r"\S++(?<=[jt]s|sx)"
_TOOK = r"(?: \([\d.]++ ?m?s\))?"
_TICK = lazy(rf"\s++[✓✔√] (.+?){_TOOK}$")

_JEST_FILE = lazy(r" ?(?:PASS|FAIL) .*\.[cm]?[jt]sx?(?: \(.*\))?$")
_JEST_FAILURE = lazy(r"  ● (?!Console$)(.+)")
_JEST_TOTALS = lazy(r"Tests: ++\d.* total$")

_PROJECT = r"(?:\|[^|]++\| ++)?"
_VITEST_FAILURE = lazy(rf" ?FAIL  {_PROJECT}(?:({_FILE} > .+)|{_FILE} \[ .* \])$")
_VITEST_TICK = lazy(rf" ++✓ {_PROJECT}({_FILE} > .+?)(?: \d+ms)?$")
_VITEST_TOTALS = lazy(r" ++Tests  \d.*\(\d+\)$")

_MOCHA_TOTALS = lazy(r"  \d+ (?:passing \(\d+\w+\)|failing)$")
_MOCHA_FAILURE = lazy(r"  \d+\) (.+)")

_SPEC = lazy(r"\s*+(?P<mark>[▶✔✖]) (?P<title>.+?)(?P<took> \([\d.]++ms\))?(?P<aside> # .*)?$")
_TAP = lazy(r"\s*+(?:# Subtest: (?P<opened>.+)|(?P<not>not )?ok \d+ - (?P<title>.+?)(?P<aside> # [A-Za-z].*)?)$")
_NODE_TOTALS = lazy(r"[ℹ#] (?:pass|fail) (\d{1,9})$")


class _Outline:
    """The titles that a line is indented under."""

    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []

    def name(self, line: str, title: str) -> str:
        while self._open and self._open[-1][0] >= indent(line):
            self._open.pop()
        return of_titles(*(each for _, each in self._open[:20]), title)

    def open(self, line: str, title: str) -> None:
        self.name(line, title)
        self._open.append((indent(line), title))

    def read(self, lines: list[str], results: Results) -> None:
        for line in lines:
            if found := _TICK.match(line):
                results.succeed(self.name(line, found[1]))
            elif line.startswith("  ") and not re.match(r"\s++(?:[✕×○✎●-]|\d+\)) ", line):
                self.open(line, line.strip())


def jest(lines: list[str], results: Results) -> None:
    def ends(line: str) -> object:
        return (line and not line.startswith("    ")) or _JEST_FILE.match(line)

    passed = Results()
    for at, line in enumerate(lines):
        if _JEST_FILE.match(line) and " > " not in line:
            end = until(lines, at + 1, lambda each: not each.startswith("  ") or "●" in each)
            _Outline().read(lines[at + 1 : end], passed)
        elif found := _JEST_FAILURE.match(line):
            detail = lines[at + 1 : until(lines, at + 1, ends)]
            if not any(detail):
                continue
            results.fail(
                "" if found[1] == "Test suite failed to run" else of_titles(found[1]), headline(detail), detail
            )
            results.saw(at + len(detail))
        elif _JEST_TOTALS.match(line):
            results.total += counted(line, "passed", "failed")
        else:
            continue
        results.saw(at)
    # Two files may each have a test of one name.
    for test in sorted(set(passed.passed) - {failure.test for failure in results.failures}):
        results.succeed(test)


def vitest(lines: list[str], results: Results) -> None:
    sharing: list[str] = []
    for at, line in enumerate(lines):
        if found := _VITEST_FAILURE.match(line):
            sharing.append(of_titles(found[1] or ""))
            end = until(lines, at + 1, lambda each: each.startswith("⎯") or _VITEST_FAILURE.match(each))
            if end > at + 1 or end == len(lines):  # Tests with one error are listed together above it.
                for test in sharing[:1000]:
                    results.fail(test, headline(lines[at + 1 : end]), lines[at + 1 : min(end, at + 200)])
                sharing = []
            results.saw(end - 1)
        elif found := _VITEST_TICK.match(line):
            results.succeed(of_titles(found[1]))
        elif _VITEST_TOTALS.match(line):
            results.total += counted(line, "passed", "failed")
        elif not line.startswith(" RUN  v"):
            continue
        results.saw(at)


def mocha(lines: list[str], results: Results) -> None:
    start, failing = 0, False
    for at, line in enumerate(lines):
        if _MOCHA_TOTALS.match(line):
            results.total += counted(line, "passing", "failing")
            if not (failing := line.endswith("failing")):
                _Outline().read(lines[start:at], results)
                results.saw(start)
                start = at
            results.saw(at)
        elif failing and (found := _MOCHA_FAILURE.match(line)):
            block = [found[1], *lines[at + 1 : until(lines, at + 1, _MOCHA_FAILURE.match)]]
            # The later lines of a message are not indented, but its stack is.
            stack = until(block, 1, lambda each: each.startswith("      at "))
            block = block[: until(block, stack if stack < len(block) else 1, lambda each: each and indent(each) < 3)]
            depth = until(block, 0, lambda each: each.endswith(":")) + 1
            detail = block[depth:]
            results.fail(of_titles(*block[:depth]).removesuffix(":"), headline(detail), detail)
            results.saw(start := at + len(block) - 1)


def node(lines: list[str], results: Results) -> None:
    outline, suites, at = _Outline(), set[str](), 0
    failed: dict[str, list[str]] = {}
    repeating = False
    while at < len(lines):
        line, at = lines[at], at + 1
        if found := _NODE_TOTALS.match(line):
            results.total += int(found[1])
        elif line == "✖ failing tests:":
            repeating = True
        elif (found := _SPEC.match(line)) and found["mark"] == "▶" and not found["took"]:
            suites.add(outline.name(line, found["title"]))
            outline.open(line, found["title"])
            repeating = False
            continue
        elif found and "." in (found["took"] or ""):
            test, depth = outline.name(line, found["title"]), indent(line)
            end = at
            if found["mark"] == "✖":
                end = until(lines, at, lambda each: (each and indent(each) <= depth) or _SPEC.match(each))  # noqa: B023
            detail, at = lines[at:end], end
            if repeating and found["mark"] == "✖":
                # The list at the end has only the last title, and since Node 22 only it has the error.
                waiting = failed.get(found["title"])
                if waiting != []:
                    results.fail(waiting.pop(0) if waiting else test, headline(detail), detail)
            elif found["aside"] or (test in suites and not any(detail)):
                pass
            elif found["mark"] == "✖":
                failed.setdefault(found["title"], []).append(test)
                results.fail(test, headline(detail), detail)
            else:
                results.succeed(test)
        else:
            continue
        results.saw(at - 1)


def tap(lines: list[str], results: Results) -> None:
    outline = _Outline()
    for at, line in enumerate(lines):
        if not (found := _TAP.match(line)):
            continue
        results.saw(at)
        if found["opened"]:
            outline.open(line, found["opened"].replace("\\#", "#"))
            continue
        test = outline.name(line, found["title"].replace("\\#", "#"))
        block = lines[at + 1 : until(lines, at + 1, lambda each: each.strip() == "..." or _TAP.match(each))]
        if found["aside"] or {"type: 'suite'", "failureType: 'subtestsFailed'"} & set(map(str.strip, block)):
            continue
        if found["not"]:
            said = _value(block, "error")
            if said and (name := _value(block, "name")):
                said[0] = f"{name[0]}: {said[0].strip()}"
            results.fail(test, headline(said), [*said, *(f"    at {each.strip()}" for each in _value(block, "stack"))])
        else:
            results.succeed(test)


def _value(block: list[str], key: str) -> list[str]:
    """It is meant to be YAML, but has JavaScript's quoting."""
    at = until(block, 0, lambda line: line.lstrip().startswith(f"{key}: "))
    if at == len(block):
        return []
    value = block[at].partition(": ")[2]
    if value.startswith("|"):
        return block[at + 1 : until(block, at + 1, lambda line: line and indent(line) <= indent(block[at]))]
    return [value[1:-1] if value[0] in "'\"`" else value]
