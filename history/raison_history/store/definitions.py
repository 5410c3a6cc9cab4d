"""Which versions of files define which names, for going from a use to its definition."""

from collections.abc import Sequence

from raison_history.store.database import Database
from raison_symbols.model import Symbol


class Definitions:
    def __init__(self, database: Database) -> None:
        self._db = database

    def outlined(self) -> set[tuple[str, str]]:
        return set(self._db.rows("select blob, extension from outlined"))

    def put(self, outlines: Sequence[tuple[str, str, Sequence[Symbol]]]) -> None:
        """Takes (blob, extension, symbols)."""
        # A name in R or Elixir may hold dots, and is also asked for by its last part.
        rows = [
            (name, blob, s.key, s.code.kind)
            for blob, _, symbols in outlines
            for s in symbols
            for name in {s.code.name, s.code.name.rpartition(".")[2]}
        ]
        with self._db.transaction():
            self._db.write_many("insert or ignore into outlined values (?, ?)", [entry[:2] for entry in outlines])
            self._db.write_many("insert or ignore into definitions values (?, ?, ?, ?)", rows)

    def named(self, name: str) -> list[tuple[str, str, str]]:
        """(blob, key, kind), from any version that was ever outlined."""
        return self._db.rows("select blob, key, kind from definitions where name = ?", name)
