"""Removing what nothing will read again: files of other versions, drafts of killed processes, old pages."""

import contextlib
import shutil
import time
from pathlib import Path

from raison_history.evidence import home
from raison_history.indexing import recovery
from raison_history.store import documents, files, index, vault, vectors
from raison_symbols.patterns import lazy

UNUSED_DAYS = 30
KEPT_PAGES = 3000

_DAY, _DRAFT_SECONDS = 86400, 3600
_VERSIONED = lazy(r"((?:index|search|lookup)-[\w.-]+?)\.(?:db(?:-wal|-shm)?|lock)")
_CURRENT = lazy(
    rf"index-{index.EDITION}|lookup-v{vault.LOOKUP_VERSION}"
    rf"|(?:lookup-)?search(?:-open)?-{documents.EDITION}(?:-vectors-v{vectors.VERSION}-.*)?"
)


def tidy(common_folder: Path) -> None:
    with contextlib.suppress(OSError):
        home.clear_workrooms(common_folder)
    for folder in recovery.folders(common_folder):
        with contextlib.suppress(OSError):
            _tidy_databases(folder)
        with contextlib.suppress(OSError):
            _tidy_pages(folder / "pages")
    with contextlib.suppress(OSError):
        # The repositories of these may be long gone, or writable by now.
        for folder in files.spare_folders().iterdir():
            if folder != files.derived_folder(common_folder) and _idle(folder, *folder.iterdir()) > UNUSED_DAYS * _DAY:
                shutil.rmtree(folder, ignore_errors=True)


def _idle(*paths: Path) -> float:
    return time.time() - max(files.stamp(path)[2] for path in paths) / 1e9


def _tidy_databases(folder: Path) -> None:
    families: dict[str, list[Path]] = {}
    for file in folder.iterdir():
        if (found := _VERSIONED.fullmatch(file.name)) and not _CURRENT.fullmatch(found[1]):
            families.setdefault(found[1], []).append(file)
        elif file.name == files.SET_ASIDE:
            families[file.name] = [file]
    doomed = [file.name for family in families.values() if _idle(*family) > UNUSED_DAYS * _DAY for file in family]
    # A draft is only ever written under the lock that deleting takes.
    files.delete(folder, *doomed, "*.new", "*.new-*")


def _tidy_pages(folder: Path) -> None:
    ages = {file: _idle(file) for file in folder.iterdir()}
    pages = sorted((file for file in ages if file.suffix == ".md"), key=ages.__getitem__)
    drafts = [file for file, age in ages.items() if file.suffix != ".md" and age > _DRAFT_SECONDS]
    for file in (*pages[KEPT_PAGES:], *drafts):
        file.unlink(missing_ok=True)
