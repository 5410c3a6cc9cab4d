"""Where a repository's evidence lives: in the user's data folder, under an id that the clone keeps."""

import contextlib
import os
import secrets
import shutil
from pathlib import Path
from typing import NamedTuple

from raison_history.errors import RaisonError
from raison_history.git.repository import Repository
from raison_history.store import files, workroom
from raison_history.store.vault import Vault
from raison_symbols.patterns import lazy

DAMAGED = "damaged-*.db"
"""The names under which a restore keeps an evidence.db that was damaged."""

# Not inside `raison/`, which anyone may delete.
_MARKER = "raison-evidence-id"
_ID = lazy(r"[0-9a-f]{16}")


class Stray(NamedTuple):
    """The evidence of another clone of the same project."""

    id: str
    roots: list[str]


def data_folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path("raison", appauthor=False)


def _marker(common_folder: Path) -> Path:
    """A clone that cannot be written has it beside the evidence, since a cache may be emptied at any time."""
    own = common_folder / _MARKER
    if os.access(common_folder, os.W_OK) or os.path.lexists(own):
        return own
    return data_folder() / f"{_MARKER}-{files.spare_folder(common_folder).name}"


def folder_of(common_folder: Path) -> Path | None:
    try:
        identifier = _marker(common_folder).read_text("ascii").strip()
    except (OSError, ValueError):
        return None
    return data_folder() / identifier if _ID.fullmatch(identifier) else None


def existing(repository: Repository) -> Vault | None:
    folder = folder_of(repository.common_folder)
    return Vault(folder) if folder and (folder / "evidence.db").exists() else None


def made(repository: Repository) -> Vault:
    from filelock import FileLock

    try:
        data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(data_folder() / "create.lock"):
            folder = folder_of(repository.common_folder) or mark(repository, secrets.token_hex(8))
    except OSError as error:
        remedy = "Free some disk space, or make that folder writable."
        raise RaisonError(
            f"Cannot write {error.filename or _marker(repository.common_folder)} ({error.strerror}). {remedy}"
        ) from error
    vault = Vault(folder)
    if not vault.fact("first commits"):
        vault.set_fact("first commits", repository.first_commits())
    return vault


def mark(repository: Repository, identifier: str) -> Path:
    draft = (marker := _marker(repository.common_folder)).with_suffix(".lock")
    draft.write_text(f"{identifier}\n")
    draft.replace(marker)
    return data_folder() / identifier


def announce(repository: Repository) -> None:
    """Servers watch the git folder, so this tells them that the evidence has changed."""
    with contextlib.suppress(OSError):
        os.utime(_marker(repository.common_folder))


def announced(repository: Repository) -> int:
    try:
        return _marker(repository.common_folder).stat().st_mtime_ns
    except OSError:
        return 0


def strays(repository: Repository) -> list[Stray]:
    own, found = folder_of(repository.common_folder), []
    others = [file.parent for file in sorted(data_folder().glob("*/evidence.db")) if file.parent != own]
    firsts = set(repository.first_commits()) if others else set()
    for folder in others:
        with contextlib.suppress(RaisonError), contextlib.closing(Vault(folder)) as vault:
            if firsts.intersection(vault.fact("first commits", ())) and (
                vault.shelf.last() or vault.corrections() or vault.notes.sealed()
            ):
                found.append(Stray(folder.name, vault.fact("roots", [])))
    return found


def clear_workrooms(common_folder: Path) -> None:
    """A backup or restore that was killed leaves evidence unpacked and decrypted; a seed's import, an index."""
    for parent in (data_folder(), files.derived_folder(common_folder)):
        workroom.clear(parent)


def scrub(repository: Repository, vault: Vault) -> None:
    """Leave no byte of what has been removed."""
    for folder in (vault.folder, files.derived_folder(repository.common_folder)):
        shutil.rmtree(folder / "pages", ignore_errors=True)
    clear_workrooms(repository.common_folder)
    vault.scrub()
    announce(repository)
