"""Standard input that can be read again, for a command that has to begin again."""

import io
import sys
from collections.abc import Sequence
from typing import Any, BinaryIO


def reads_input(arguments: Sequence[str]) -> bool:
    return arguments[0] == "hook" or (arguments[0] != "run" and "-" in arguments)


class _Reader(io.RawIOBase):
    def __init__(self, source: BinaryIO, seen: bytearray) -> None:
        self._source, self._seen, self._at = source, seen, 0

    def readable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._source.isatty()

    def readinto(self, buffer: Any) -> int:
        if self._at == len(self._seen):
            # Not `read`, which at a terminal would swallow the end of the input and wait for another.
            self._seen += getattr(self._source, "read1", self._source.read)(len(buffer))
        part = self._seen[self._at : self._at + len(buffer)]
        buffer[: len(part)] = part
        self._at += len(part)
        return len(part)


class Input:
    def __init__(self) -> None:
        self._real, self._seen = sys.stdin, bytearray()

    def rewind(self) -> None:
        if self._real is not None:
            sys.stdin = io.TextIOWrapper(io.BufferedReader(_Reader(self._real.buffer, self._seen)), "utf-8")

    def close(self) -> None:
        sys.stdin = self._real
