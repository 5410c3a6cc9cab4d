"""go test, cargo test, Maven and Gradle."""

import re

from raison_history.failures import compilers, messages
from raison_history.failures.console import counted, indent, until
from raison_history.failures.names import of_jvm
from raison_history.failures.results import Results
from raison_symbols.patterns import lazy

_GO_TEST = lazy(r"\s*+(?:--- (?P<word>PASS|FAIL|SKIP):|=== (?:RUN|CONT|NAME|PAUSE)) ++(?P<test>[A-Z]\S*+)(?: \(.*\))?$")
_GO_PACKAGE = lazy(r"(?P<word>ok|FAIL)\s++(?P<package>\S++)\s++(?:[\d.]++s|\(cached\)|(?P<unbuilt>\[\w+ failed\]))")

_CARGO_TEST = lazy(r"test (.+?)(?: - should panic)? \.\.\. (ok|FAILED)$")
_CARGO_OUTPUT = lazy(r"---- (.+) stdout ----$")

_SUREFIRE = lazy(
    r"(?:\[(?:ERROR|WARNING)\] )?(?P<name>[\w$.]++)"
    r"(?P<rest>[(\[{]\S.{0,300}?)?"
    r" ++(?:-- )?Time elapsed: [^<]*+<<< (?:FAILURE|ERROR)!$"
)
_SUREFIRE_TOTALS = lazy(
    r"(?:\[\w+\] )?Tests run: (\d{1,9}), Failures: \d+, Errors: \d+, Skipped: (\d{1,9})(?:, Flakes: \d+)?$"
)
_SUREFIRE_SUMMARY = lazy(r"\[ERROR\]   (\w++\.\w++)(?::\d++\S*+| ») (?:» )?(.*)")
_SUREFIRE_FLAKE = lazy(r"\[WARNING\] ([\w$]++\.[\w$.]++)(.*)")
_SUREFIRE_CLASS = lazy(r"(?:\[\w+\] )?Tests run: [^<]*+<<< FAILURE! --? in (\S++)$")
_GRADLE = lazy(r"(?P<owner>[\w$.]++) > (?P<name>.+) (?P<word>FAILED|PASSED)$")
_GRADLE_TOTALS = lazy(r"\d+ tests? completed, \d+ failed")


def go(lines: list[str], results: Results) -> None:
    """A package is named after its tests. With -v a test's output comes before its verdict, and without, after."""
    output: dict[str, list[str]] = {"": []}
    verdicts: list[tuple[str, str]] = []
    test = ""

    def close(package: str) -> None:
        for word, name in verdicts:
            whole = f"{package}.{name}" if package else name
            if word == "FAIL":
                detail = output.pop(name, [])  # With -count, a test fails many times, and keeps its first message.
                results.fail(whole, messages.of_go(detail), detail)
            elif word == "PASS":
                results.succeed(whole)

    for at, line in enumerate(lines):
        if found := _GO_TEST.match(line):
            test = found["test"]
            verdicts += [(found["word"], test)] if found["word"] else []
        elif found := _GO_PACKAGE.match(line):
            close(found["package"])
            compilers.read(output[""], results)
            if found["word"] == "FAIL" and not found["unbuilt"] and all(word != "FAIL" for word, _ in verdicts):
                detail = output.get(test, [])  # It timed out, or crashed outside any test.
                results.fail(f"{found['package']}.{test}" if test else "", messages.of_go(detail), detail)
            results.packages += 1
            output, verdicts, test = {"": []}, [], ""
        else:
            if line not in ("PASS", "FAIL") and not line.startswith("exit status "):
                output.setdefault(test, []).append(line)
            if not test:
                continue
        results.saw(at)
    close("")
    results.drop_parents()


def cargo(lines: list[str], results: Results) -> None:
    for at, line in enumerate(lines):
        if found := _CARGO_TEST.match(line):
            (results.succeed if found[2] == "ok" else results.fail)(_cargo_name(found[1]))
        elif found := _CARGO_OUTPUT.match(line):
            end = until(lines, at + 1, lambda each: each in ("failures:", "successes:") or _CARGO_OUTPUT.match(each))
            detail, test = lines[at + 1 : end], _cargo_name(found[1])
            if not results.has_passed(test):
                last = next(filter(None, reversed(detail)), "").removeprefix("note: ")
                results.fail(test, messages.of_rust(detail) or last, detail)
            results.saw(end - 1)
        elif line.startswith("test result: "):
            results.total += counted(line, "passed", "failed")
        elif not re.match(r"running \d+ tests?$", line):
            continue
        results.saw(at)


def _cargo_name(printed: str) -> str:
    """A documentation test is named with its line, which moves."""
    return re.sub(r" \(line \d+\)", "", printed)


def maven(lines: list[str], results: Results) -> None:
    summed, flakes, detailed, owner = [], False, False, ""
    for at, line in enumerate(lines):
        if found := _SUREFIRE.match(line):
            end = until(lines, at + 1, lambda each: each.startswith(("[INFO", "[ERROR", "[WARN")) or "<<< " in each)
            detail, detailed = lines[at + 1 : end], True
            test = _surefire_name(found["name"], found["rest"] or "", owner)
            results.fail(test, messages.headline(detail), detail)
            results.saw(end - 1)
        elif found := _SUREFIRE_TOTALS.match(line):
            results.total += max(int(found[1]) - int(found[2]), 0)
            flakes = False
        elif found := _SUREFIRE_CLASS.match(line):
            owner = found[1]
        elif found := _SUREFIRE_SUMMARY.match(line):
            summed.append(found)
        elif line == "[WARNING] Flakes:":
            flakes = True
        elif flakes and (found := _SUREFIRE_FLAKE.match(line)):
            results.succeed(_surefire_name(found[1], found[2], ""))
        elif not line.endswith(" T E S T S"):
            continue
        results.saw(at)
    for found in () if detailed else summed:
        results.fail(found[1], found[2])


def _surefire_name(name: str, rest: str, running: str) -> str:
    """By version, it prints `Class.method`, `method(Class)` or `method`."""
    owner, _, method = name.rpartition(".")
    if not owner and (found := re.fullmatch(r"(\[.*\])?\(([\w$]++\.[\w$.]++)\)", rest)):
        owner, rest = found[2], found[1] or ""
    return of_jvm(owner or running, method + rest)


def gradle(lines: list[str], results: Results) -> None:
    for at, line in enumerate(lines):
        if found := _GRADLE.match(line):
            *nested, method = found["name"].split(" > ")
            if nested and "(" in nested[-1]:  # One case of a parameterised test.
                method = nested.pop() + method.partition(" ")[0]
            owner = "$".join([found["owner"], *nested])
            if found["word"] == "PASSED":
                results.succeed(of_jvm(owner, method))
            else:
                detail = lines[at + 1 : until(lines, at + 1, lambda each: not indent(each))]
                # JUnit 5 prints no package, but a full trace has it.
                package = re.search(rf"(?:at |/)((?:\w++\.)+?){re.escape(owner)}\.", "\n".join(detail[:200]))
                message = re.sub(r" at [\w$]++\.\w++:\d+$", "", messages.headline(detail))
                results.fail(of_jvm((package[1] if package else "") + owner, method), message, detail)
                results.saw(at + len(detail))
        elif _GRADLE_TOTALS.match(line):
            results.total += max(counted(line, "test", "tests") - counted(line, "skipped"), 0)
        else:
            continue
        results.saw(at)
