"""The folder in which a backup or a seed lies unpacked. It has one name and a lock, so that any process can tell
what a killed one left from what is in use."""

import contextlib
import shutil
from pathlib import Path

FOLDER, LOCK = "transfer", "transfer.lock"


def clear(parent: Path) -> None:
    """Unless it is in use, and then its user clears it."""
    if (folder := parent / FOLDER).exists():
        from filelock import FileLock, Timeout

        with contextlib.suppress(Timeout, OSError), FileLock(parent / LOCK, timeout=0):
            shutil.rmtree(folder, ignore_errors=True)
