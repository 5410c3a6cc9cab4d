"""The errors of compilers, linkers and type checkers."""

import re

from raison_history.failures.console import until
from raison_history.failures.results import Results
from raison_symbols.patterns import lazy

_FILE = r"(?:[A-Za-z]:)?[^\s:(][^:(]{0,500}\.[A-Za-z][\w+]{0,5}"
_ERRORS = [
    lazy(pattern)
    for pattern in (
        rf"{_FILE}:\d++(?::\d++){{0,3}}: (?:fatal )?error: (.+)",  # gcc, clang, javac, mypy
        rf"{_FILE}(?:\(\d++(?:,\d++)?\) ?:|:\d++:\d++ -) (?:fatal )?error ([A-Z]+\d+: .+)",  # tsc, MSVC
        r"(?:vet: )?[^\s:]++(?<=\.go):\d++:\d++: (?!warning)(.+)",
        rf"\[ERROR\] {_FILE}:\[\d++,\d++\] (?:error: )?(.+)",
        r"e: \S+\.kts?:\d++:\d++ (.+)",
        r"\S[^(]*+\(\.\w[^)]*+\): ((?:undefined reference to|multiple definition of) [^;]+)",
        r"\S*ld(?:\.lld)?: error: ((?:undefined|duplicate) symbol: .+)",
    )
]
_RUSTC = lazy(r"error(\[E\d+\])?: (.+)")
_SYMBOL = lazy(r"(?:\[ERROR\])?\s++symbol(: .+)")
_CONTEXT = 12


def read(lines: list[str], results: Results) -> None:
    function = ""
    for at, line in enumerate(lines):
        if ":" not in line:
            continue
        if re.match(r"[^\s:]++: (?:In .*function |At top level|At global scope)", line):
            function = line
        elif (found := _RUSTC.match(line)) and (found[1] or "".join(lines[at + 1 : at + 2]).lstrip().startswith("-->")):
            after = lines[at : at + 3 * _CONTEXT]
            results.fail("", line if found[1] else found[2], after[: until(after, 1, lambda each: not each)])
        elif message := _message(line):
            after = lines[at + 1 : at + _CONTEXT]
            # javac does not indent the line that it quotes.
            quoted = int(".java:" in line and len(after) > 1 and after[1].strip() == "^")
            after = after[: until(after, quoted, lambda each: not each.startswith((" ", "\t")) or _message(each))]
            symbol = [found[1] for found in map(_SYMBOL.match, lines[at + 1 : at + 4]) if found]
            inside = [function] if function.partition(":")[0] == line.partition(":")[0] else []
            # Maven lists each error twice.
            detail = [line] if line.startswith("[ERROR]") else [*inside, line, *after]
            results.fail("", "".join([message, *(symbol[:1] if "find symbol" in message else ())]), detail)


def _message(line: str) -> str:
    return next((found[1] for pattern in _ERRORS if (found := pattern.match(line.lstrip()))), "")
