"""Putting a backup's evidence back. What is here already stands."""

import contextlib
import os
import secrets
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from raison_history.errors import Damaged
from raison_history.evidence import home
from raison_history.git.repository import Repository
from raison_history.notes import keys
from raison_history.sources import registry
from raison_history.store import copies, files, merging
from raison_history.store.vault import Vault
from raison_history.transfer.backups import Backup, check_rows
from raison_history.work.authorship import GAPS

_MOST_ROOTS = 50


class Restored(NamedTuple):
    merged: merging.Merged
    damaged: Path | None = None
    """Where the evidence.db that was here has gone."""
    left_off: tuple[str, ...] = ()
    """The outside sources that the backup had switched on."""
    rekeyed: int = 0
    """How many sensitive notes now have the user's passphrase for a key, for want of a keyring."""
    locked: int = 0
    """How many have a key that the backup carries, and that could be kept nowhere."""


def belongs(backup: Backup, repository: Repository) -> bool:
    """A shallow clone lacks its first commits, but may have the one that the backup was made at."""
    manifest = backup.manifest
    if not manifest.roots or set(manifest.roots).intersection(repository.first_commits()):
        return True
    return any(map(repository.resolve, filter(None, [manifest.head, *manifest.roots[:_MOST_ROOTS]])))


def evidence(backup: Backup, repository: Repository, with_sources: bool) -> Restored:
    if (other := backup.vault) is None:
        return Restored(merging.Merged(merging.counts(None), [], 0, []))
    damaged = _set_aside_if_damaged(repository)
    with contextlib.closing(home.made(repository)) as own:
        homeless = {key_id: secret for key_id, secret in backup.manifest.keys.items() if not keys.keep(key_id, secret)}
        with own.database.transaction():
            left_off = _merge_facts(own, other, with_sources, belongs(backup, repository))
            merged = merging.merge(own, other)
            rekeyed, locked = _rekey(own, homeless)
    home.announce(repository)
    return Restored(merged, damaged, left_off, rekeyed, locked)


def _set_aside_if_damaged(repository: Repository) -> Path | None:
    """The folder stays, since other clones may share it. Evidence of a newer Raison raises, and is left alone."""
    folder = home.folder_of(repository.common_folder)
    if not (folder and (file := folder / "evidence.db").exists()):
        return None
    with contextlib.suppress(Damaged, copies.Unsound), contextlib.closing(Vault(folder)) as vault:
        copies.check_pages(file)
        check_rows(vault)
        return None
    aside = folder / f"damaged-{time.strftime('%Y%m%d')}-{secrets.token_hex(3)}.db"
    with files.naming(folder):
        copies.move(file, aside)
    return aside


def _merge_facts(own: Vault, other: Vault, with_sources: bool, same_repository: bool) -> tuple[str, ...]:
    chosen, wanted = own.fact("enabled", {}), other.fact("enabled", {})
    harmless = {name for name, adapter in registry.installed().adapters.items() if not adapter.opt_in}
    outside = [name for name, on in wanted.items() if on and name not in harmless and name not in chosen]
    left_off = () if with_sources else tuple(sorted(outside))
    own.set_fact("enabled", {name: on for name, on in wanted.items() if name not in left_off} | chosen)
    # Transcripts from any of these folders count as this repository's.
    own.set_fact("roots", sorted({*own.fact("roots", []), *(other.fact("roots", []) if same_repository else ())}))
    gaps = own.fact(GAPS, {})
    for session, times in other.fact(GAPS, {}).items():
        gaps[session] = sorted({*times, *gaps.get(session, ())})
    if gaps:
        own.set_fact(GAPS, gaps)
    return left_off


def _rekey(vault: Vault, homeless: Mapping[str, str]) -> tuple[int, int]:
    notes = [note for note in vault.notes.sealed() if note.key_id in homeless]
    if not (notes and os.environ.get(keys.VARIABLE, "").strip()):
        return 0, len(notes)
    ring, done = keys.Keys(carried=homeless.values()), 0
    key_id = ring.new(keys.VARIABLE)
    for note in notes:
        with contextlib.suppress(keys.Locked):
            token = ring.encrypt(key_id, ring.decrypt(note.key_id, note.token))
            vault.notes.put_sealed(note._replace(key_id=key_id, token=token))
            done += 1
    return done, len(notes) - done
