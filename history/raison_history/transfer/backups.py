"""A backup: all of one repository's that cannot be rebuilt. Making one, and opening one."""

import contextlib
import shutil
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, StrictStr, TypeAdapter

from raison_history.errors import Damaged, RaisonError
from raison_history.evidence import home
from raison_history.evidence.anchors import Anchor
from raison_history.git.repository import Repository
from raison_history.notes import keys
from raison_history.store import copies, merging, salvage
from raison_history.store.vault import Vault
from raison_history.transfer import archive, files
from raison_history.transfer.archive import Archive, CommitId
from raison_history.work.authorship import GAPS

KIND = archive.Kind("backup", 1, "raison backup")
CONFIG, PATTERNS = "config.toml", "patterns.yaml"

FACTS: dict[str, Any] = {
    "enabled": dict[str, bool],
    "first commits": list[CommitId],
    "roots": list[StrictStr],
    GAPS: dict[str, list[int]],
}

_EVIDENCE, _USER = "evidence.db", "user/"


class Manifest(BaseModel):
    created: Annotated[int, Field(ge=0, lt=2**37)]
    head: CommitId | None
    roots: list[CommitId]
    bases: dict[str, str]
    """For each file of the work tree, the blob that HEAD had there, or ""."""
    keys: dict[Annotated[str, Field(pattern=r"^keyring-[0-9a-f]{32}$")], Annotated[str, Field(min_length=1)]]
    """What the keyring held for the sensitive notes. Always empty unless the backup is encrypted."""


class Backup(NamedTuple):
    """One that has been verified. Its vault and files are copies, which last as long as it is open."""

    encrypted: bool
    version: int
    manifest: Manifest
    vault: Vault | None
    shared: dict[str, Path]
    personal: dict[str, Path]

    def notes_without_key(self) -> tuple[int, int]:
        """How many sensitive notes need a key that a keyring has, and how many the user's own passphrase."""
        sealed = self.vault.notes.sealed() if self.vault else []
        kept = [keys.is_in_keyring(note.key_id) for note in sealed if note.key_id not in self.manifest.keys]
        return sum(kept), len(kept) - sum(kept)


@contextlib.contextmanager
def made(
    repository: Repository,
    file: Path,
    personal: Mapping[str, Path],
    problems: list[str],
    passphrase: str = "",
    with_keys: bool = True,
    overwrite: bool = False,
) -> Iterator[Backup]:
    """Write a backup, and yield what reading it back gives. It has its name once the block ends."""
    with archive.drafted(file, overwrite) as draft, archive.workroom(home.data_folder()) as room:
        (out := room / "out").mkdir()
        bases = files.uncommitted(repository, problems)
        sources = {path: repository.root / path for path in bases}
        sources |= {_USER + name: path for name, path in personal.items() if path.is_file()}
        members = {name: shutil.copyfile(path, out / str(at)) for at, (name, path) in enumerate(sources.items())}
        roots, secrets, is_empty = set(repository.first_commits()), {}, True
        if _copy_evidence(repository, out):
            with contextlib.closing(Vault(out)) as vault:
                roots.update(vault.fact("first commits", ()))
                secrets = _keys(vault, bool(passphrase)) if with_keys else {}
                is_empty = not _has_evidence(vault)
            members[_EVIDENCE] = out / _EVIDENCE
        if is_empty and archive.is_one(file, KIND):
            _spare(file, passphrase, room)
        head, now = repository.resolve("HEAD"), int(time.time())
        manifest = Manifest(created=now, head=head, roots=sorted(roots), bases=bases, keys=secrets)
        archive.write(draft, KIND, manifest, members, passphrase)
        shutil.rmtree(out)
        with _unpacked(Archive(draft, KIND), passphrase, room) as backup:
            yield backup


def _has_evidence(vault: Vault | None) -> bool:
    """Merely using a clone leaves strengths and a log."""
    held = merging.counts(vault)
    return any(held[name] for name in ("records", "sensitive_notes", "corrections", "tombstones"))


def _spare(file: Path, passphrase: str, room: Path) -> None:
    """A nightly backup that goes on in a fresh clone must not replace the only copy of the evidence with nothing."""
    (room := room / "earlier").mkdir()
    try:
        with _unpacked(Archive(file, KIND), passphrase, room) as earlier:
            if not _has_evidence(earlier.vault):
                return
        holds = "holds some"
    except RaisonError:
        holds = "may hold some"
    remedy = "Run `raison restore` with it, or `raison sources attach ID`; or give another name."
    raise RaisonError(f"This clone has no evidence, and {file} {holds}, so it was not replaced. {remedy}")


def _copy_evidence(repository: Repository, folder: Path) -> bool:
    if (vault := home.existing(repository)) is None:
        return False
    with contextlib.closing(vault):
        try:
            copies.check_pages(vault.database.path)
            check_rows(vault)
            copies.snapshot(vault.database.path, folder / _EVIDENCE)
        except copies.Unsound as fault:
            remedy = "Keep your earlier backups, and run `raison restore` with the latest."
            raise RaisonError(f"{vault.database.path} is damaged, so no backup was made. {remedy}") from fault
    return True


def _keys(vault: Vault, encrypted: bool) -> dict[str, str]:
    notes = {note.key_id: note.token for note in vault.notes.sealed() if keys.is_in_keyring(note.key_id)}
    otherwise = "pass --without-keys for a backup whose sensitive notes only this keyring opens."
    if notes and not encrypted:
        cause = "The key of the sensitive notes is in the system keyring, and only an encrypted backup may carry it."
        raise RaisonError(f"{cause} Pass --encrypt; or {otherwise}")
    try:
        return {key_id: keys.Keys().secret(key_id, token) for key_id, token in notes.items()}
    except keys.Locked as error:
        raise RaisonError(f"{error} Or {otherwise}") from error


@contextlib.contextmanager
def opened(found: Archive, passphrase: str = "") -> Iterator[Backup]:
    with archive.workroom(home.data_folder()) as room, _unpacked(found, passphrase, room) as backup:
        yield backup


@contextlib.contextmanager
def _unpacked(found: Archive, passphrase: str, room: Path) -> Iterator[Backup]:
    # A level down, since an evidence.db in any folder beside the others is offered to fresh clones.
    (folder := room / "in").mkdir()
    manifest, members = found.unpack(folder, Manifest, passphrase)
    evidence = members.pop(_EVIDENCE, None)
    personal = {name: copy for name in (CONFIG, PATTERNS) if (copy := members.pop(_USER + name, None))}
    if not all(map(files.is_shared, members)):
        raise KIND.damaged(found.file, "it names a file that no backup holds")
    with contextlib.ExitStack() as stack:
        vault = _vault(found.file, evidence.replace(folder / _EVIDENCE), stack) if evidence else None
        yield Backup(found.encrypted, found.version, manifest, vault, members, personal)


def _vault(file: Path, copy: Path, stack: contextlib.ExitStack) -> Vault:
    """An older format is migrated, so its schema is compared afterwards."""
    model = stack.enter_context(contextlib.closing(Vault(copy.with_name("model"))))
    try:
        copies.check_inert(copy)
        if (version := copies.counter(copy, "version")) > model.database.counter("version"):
            raise RaisonError(f"{file} holds evidence of a newer Raison (format {version}). Upgrade Raison.")
        if version < 1:
            raise copies.Unsound("no version")
        copies.check_pages(copy)
        vault = stack.enter_context(contextlib.closing(Vault(copy.parent)))
        copies.check_like(copy, model.database)
        check_rows(vault)
    except copies.Unsound as fault:
        raise KIND.damaged(file, f"its {_EVIDENCE} has {fault}") from fault
    return vault


def check_correction(body: Any) -> None:
    _ = Anchor(**body["anchor"]), body["link"], body["id"], body["between"]


def check_fact(name: str, value: Any) -> None:
    TypeAdapter(FACTS[name] | None).validate_python(value)


def check_rows(vault: Vault) -> None:
    """SQLite's own checks do not look inside a value."""
    try:
        merging.read_whole(vault)
        for _, _, body in vault.corrections():
            check_correction(body)
        for name in FACTS:
            check_fact(name, vault.fact(name))
    except (Damaged, *salvage.UNREADABLE) as error:
        raise copies.Unsound("a row that Raison cannot read") from error
