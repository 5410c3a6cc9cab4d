"""Adding a copy of evidence.db to the one in use. Nothing there is changed, and a second time adds nothing."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from raison_history.store.shelf import Stored
from raison_history.store.vault import Vault

_BATCH = 100
_TABLES = {
    "records": "records",
    "sensitive_notes": "sealed",
    "corrections": "corrections",
    "tombstones": "tombstones",
    "strengths": "strengths",
    "audit_entries": "audit",
}


class Merged(NamedTuple):
    added: dict[str, int]
    differing: list[str]
    """The ids that both have with other content. What was here stands."""
    withheld: int
    """Of the copy's records and notes, those that were forgotten here."""
    unforgotten: list[str]
    """The ids of what is here, though the copy had forgotten it."""


def counts(vault: Vault | None) -> dict[str, int]:
    return {
        name: vault.database.value(f"select count(*) from {table}") if vault else 0 for name, table in _TABLES.items()
    }


def _records(vault: Vault) -> Iterator[Stored]:
    serial = 0
    while batch := vault.shelf.after(serial, _BATCH):
        serial = batch[-1].serial
        yield from batch


def _rows(vault: Vault, table: str) -> Iterator[list[Any]]:
    after = 0
    sql = f"select rowid, * from {table} where rowid > ? order by rowid limit {_BATCH}"
    while batch := vault.database.rows(sql, after):
        after = batch[-1][0]
        yield from (row for _, *row in batch)


def read_whole(vault: Vault) -> None:
    """Raises whatever decoding one of its rows would raise later."""
    for _ in _records(vault):
        pass
    for (name,) in vault.database.rows("select name from facts"):
        vault.fact(name)
    for *_, ids in _rows(vault, "audit"):
        json.loads(ids)
    vault.corrections()


def _forgot_note(vault: Vault, identifier: str) -> bool:
    kind, _, key = identifier.partition(":")
    return vault.is_forgotten(Stored(kind, key, ""))


def merge(own: Vault, other: Vault) -> Merged:
    """Of a fact that both have, its own stands."""
    db = own.database
    with db.transaction():
        before, new, differing, withheld = counts(own), [], [], 0
        unforgotten = _unforgotten(own, other)
        for record in _records(other):
            if present := own.shelf.with_id(record.id):
                differing += [record.id] * (_body(own, present[0]) != _body(other, record))
            elif own.is_forgotten(record):
                withheld += 1
            else:
                columns = "id, home, source, private, kind, grouped, at, body"
                rows = other.database.rows(f"select {columns} from records where serial = ?", record.serial)
                db.write_many(f"insert or ignore into records({columns}) values (?, ?, ?, ?, ?, ?, ?, ?)", rows)
                new.append(record.id)
        withheld += _merge_notes(own, other)
        _merge_corrections(own, other)
        _merge_audit(own, other)
        for table in ("tombstones", "origins", "facts"):
            if rows := other.database.rows(f"select * from {table}"):
                db.write_many(f"insert or ignore into {table} values ({', '.join('?' * len(rows[0]))})", rows)
        added = {name: count - before[name] for name, count in counts(own).items()}
        own.log("restore", "from a backup", new)
    return Merged(added, differing, withheld, unforgotten)


def _body(vault: Vault, record: Stored) -> Any:
    return vault.database.value("select body from records where serial = ?", record.serial)


def _unforgotten(own: Vault, other: Vault) -> list[str]:
    if not other.database.value("select 1 from tombstones limit 1"):
        return []
    ids = [record.id for record in _records(own) if other.is_forgotten(record)]
    return ids + [note.id for note in own.notes.sealed() if _forgot_note(other, note.id)]


def _merge_notes(own: Vault, other: Vault) -> int:
    """Returns how many sensitive notes were withheld. Of two strengths, the later stands."""
    strengths = own.notes.strengths()
    for identifier, (value, at) in other.notes.strengths().items():
        if (identifier not in strengths or strengths[identifier][1] < at) and not _forgot_note(own, identifier):
            own.notes.set_strength(identifier, value, at)
    sealed = other.notes.sealed()
    wanted = [note for note in sealed if not _forgot_note(own, note.id)]
    own.database.write_many("insert or ignore into sealed values (?, ?, ?, ?)", wanted)
    return len(sealed) - len(wanted)


def _merge_corrections(own: Vault, other: Vault) -> None:
    """Each keeps its number if that is free."""
    db = own.database
    known = {body for (body,) in db.rows("select body from corrections")}
    for number, at, body in _rows(other, "corrections"):
        if body not in known:
            taken = db.value("select 1 from corrections where number = ?", number)
            db.rows("insert into corrections values (?, ?, ?)", None if taken else number, at, body)


def _merge_audit(own: Vault, other: Vault) -> None:
    """The log is read in the order of its rows, so they are put back in order of time."""
    db = own.database
    last = db.value("select coalesce(max(rowid), 0) from audit")
    same = "select count(*) from audit where (at, action, detail, count, ids) = (?, ?, ?, ?, ?) and rowid <= ?"
    matched: Counter[int] = Counter()
    for row in _rows(other, "audit"):
        if db.value(same, *row, last) > matched[key := hash(tuple(row))]:
            matched[key] += 1
        else:
            db.rows("insert into audit values (?, ?, ?, ?, ?)", *row)
    if last and (end := db.value("select max(rowid) from audit")) > last:
        db.rows("insert into audit select * from audit order by at, rowid <= ?, rowid", last)
        db.rows("delete from audit where rowid <= ?", end)
