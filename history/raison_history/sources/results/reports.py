"""A JUnit file as a stream of test cases. No tree is built, and nothing is given out until the end is sound."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from raison_history.failures.results import MAX_FAILURES, Results
from raison_history.sources.contract import Unreadable
from raison_history.sources.dates import stated_date
from raison_history.sources.results import cases
from raison_history.sources.results.texts import text_stream
from raison_symbols.patterns import lazy

MAX_BYTES = 200_000_000
MAX_DEPTH = 100
MAX_ELEMENTS = 1_000_000
MAX_TAG = 10_000_000

_CHUNK = 1 << 20
_END = 50_000
"""So much is kept of each end of a failure's text."""
_FAILED = {"failure", "error"}
_RETRIED = {"flakyFailure", "flakyError"}
# XML allows none of these, but reporters copy them from a test's output.
_ESCAPE = lazy(r"\x1b|&#(?:27|x1[bB]);")
_CONTROL = lazy(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:[0-8]|1[124-9]|2\d|3[01]|x0?[0-8bcefBCEF]|x1\w);")


class _Refused(Exception):
    pass


class Report:
    """The parser's target."""

    def __init__(self) -> None:
        self.results = Results()
        self.started: datetime | None = None
        self.events = 0
        self._failed: set[str] = set()
        self._hash = hashlib.sha256()
        self._open: list[tuple[str, dict[str, str]]] = []
        self._elements = 0
        self._fault: cases.Fault | None = None
        self._text: list[str] | None = None
        self._length = 0
        self._skipped = self._retried = False

    @property
    def content(self) -> str:
        return self._hash.hexdigest()

    @property
    def failed(self) -> int:
        kept = sum(bool(test) and not self.results.has_passed(test) for test, _, _ in self.results.failures)
        return kept if len(self.results.failures) < MAX_FAILURES else len(self._failed)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition("}")[2]
        self.events += 1
        self._elements += 1
        if not self._open and tag not in ("testsuites", "testsuite"):
            raise _Refused("is XML, but not a JUnit report. Have the test runner write JUnit XML.")
        if len(self._open) >= MAX_DEPTH:
            raise _Refused(f"is nested more than {MAX_DEPTH} deep, as no test report is. Run the tests again.")
        if self._elements > MAX_ELEMENTS:
            raise _Refused(f"has more than {MAX_ELEMENTS:,} elements. Write a report for each suite.")
        self._hash.update(repr((tag, attributes)).encode())
        parent = self._open[-1][0] if self._open else ""
        self._open.append((tag, {name: attributes.get(name, "")[:2000] for name in ("name", "classname", "status")}))
        if tag == "testcase":
            self._fault, self._retried = None, False
            self._skipped = attributes.get("status", "").lower() in ("notrun", "skipped", "disabled")
        elif tag.startswith("testsuite"):
            self._date(attributes.get("timestamp", ""))
        elif parent == "testcase" and tag == "skipped":
            self._skipped = True
        elif (
            parent == "testcase"
            and tag in _FAILED | _RETRIED
            and (not self._fault or (self._retried and tag in _FAILED))
        ):
            self._fault = cases.Fault(attributes.get("type", ""), attributes.get("message", "")[:_END], "")
            self._text, self._length, self._retried = [], 0, tag in _RETRIED

    def data(self, text: str) -> None:
        self.events += 1
        self._hash.update("".join(text.split()).encode())
        if self._text is not None and not self._open[-1][0].startswith("system-"):
            self._text.append(text)
            self._length += len(text)
            if self._length > 4 * _END:
                whole = "".join(self._text)
                self._text, self._length = [whole[:_END], "\n...\n", whole[-_END:]], 2 * _END

    def end(self, _: str) -> None:
        tag, attributes = self._open.pop()
        if self._fault and self._text is not None and tag in _FAILED | _RETRIED:
            self._fault, self._text = self._fault._replace(text="".join(self._text)), None
        elif tag == "testcase" and (self._fault or not self._skipped):
            self._case(attributes)

    def close(self) -> None:
        self.results.drop_parents()

    def _case(self, attributes: dict[str, str]) -> None:
        suites = [each["name"] for tag, each in self._open if tag == "testsuite"]
        test = cases.name(attributes["classname"], attributes["name"], suites, self._writer)
        again = test in self._failed or self.results.has_passed(test)
        self.results.total += not again
        if self._fault:
            test, message, detail = cases.failure(test, self._fault)
            self.results.fail(test, message, detail)
            self._failed.add(test)
        # Under jest, a second case of one name is another file's test, not a retry.
        if self._retried or not (self._fault or (test in self._failed and self._writer == "jest tests")):
            self.results.succeed(test)

    @property
    def _writer(self) -> str:
        return self._open[0][1]["name"].lower() if self._open else ""

    def _date(self, stamp: str) -> None:
        try:
            date: datetime | None = datetime.fromisoformat(stamp)
            if date and not date.tzinfo:  # The schema asks for local time, but jest writes UTC.
                date = date.replace(tzinfo=UTC) if self._writer == "jest tests" else date.astimezone()
        except (ValueError, OverflowError, OSError):
            date = stated_date(stamp) if stamp else None
        if date and 1990 < date.year < 3000:
            self.started = min(date, self.started or date)


def read(file: Path) -> Report:
    if file.stat().st_size > MAX_BYTES:
        remedy = "Have the runner leave out the tests' output, or write a report for each suite."
        raise Unreadable(f"{file} is larger than {MAX_BYTES // 10**6} MB. {remedy}")
    report = Report()
    target: Any = report
    parser = DefusedXMLParser(target=target, forbid_dtd=True)
    try:
        with file.open("rb") as stream, text_stream(stream) as text:
            pending = 0
            for chunk in _chunks(text):
                events = report.events
                parser.feed(chunk)
                if (pending := pending + len(chunk) if report.events == events else 0) > MAX_TAG:
                    raise _Refused(f"has a tag or comment longer than {MAX_TAG // 10**6} MB. Shorten it.")
            parser.close()
    except DefusedXmlException:
        raise Unreadable(f"{file} has a DOCTYPE or XML entities, which are unsafe to expand. Remove them.") from None
    except ParseError as error:
        place = f"line {error.position[0]}, column {error.position[1] + 1}"
        remedy = "It may have been cut short; run the tests or download it again."
        raise Unreadable(f"{file} is not well-formed XML at {place}. {remedy}") from None
    except _Refused as error:
        raise Unreadable(f"{file} {error}") from None
    return report


def _chunks(text: IO[str]) -> Iterator[str]:
    chunk = text.read(_CHUNK).lstrip()
    while chunk:
        while "&" in chunk[-6:] and len(chunk) < _CHUNK + 100 and (more := text.read(1)):
            chunk += more  # A character reference stays in one piece.
        yield _CONTROL.sub("", _ESCAPE.sub("#x1B", chunk))
        chunk = text.read(_CHUNK)
