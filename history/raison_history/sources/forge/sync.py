"""Fetching what has changed on GitHub.

A pass goes from the most recently updated item back to where the last whole pass began. An item that is updated
meanwhile moves ahead of the pass, and so into the next one.
"""

from typing import NamedTuple

from raison_history.errors import RaisonError
from raison_history.evidence.intake import Tally
from raison_history.evidence.keeper import Keeper
from raison_history.sources.contract import Record
from raison_history.sources.forge import ForgeExports, items
from raison_history.sources.forge.github import GitHub, Page, StaleCursor
from raison_history.store import durable

_KINDS = {"pullRequests": "pull_request", "issues": "issue"}
_OVERLAP_SECONDS = 60
"""GitHub's times are whole seconds, and an update may reach its lists a little late."""


class Position(NamedTuple):
    since: float = 0
    """All that was last updated before this is stored."""
    top: float = 0
    """The latest update when the pass under way began."""
    after: str | None = None


class Sync:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper, self._adapter = keeper, ForgeExports()
        if not keeper.is_enabled(self._adapter):
            raise RaisonError("The source forge is switched off. Run `raison sources enable forge` first.")
        scope = keeper.scope()
        self._project = scope.snapshot.project
        self._github = GitHub(self._project.repository)
        self._template = items.template_prose(scope)
        self._seen: set[str] = set()
        self._tally = Tally()

    @durable.repeatable()
    def run(self) -> Tally:
        try:
            for connection in _KINDS:
                # A long pass, or one that was resumed, has left some updates ahead of it.
                if self._pass(connection):
                    self._pass(connection)
        except RaisonError as error:
            kept = f" The {len(self._seen):,} fetched so far are kept, and it will go on from there."
            raise RaisonError(f"{error}{kept if self._seen else ''}") from error
        return self._tally

    def _pass(self, connection: str) -> bool:
        """Says whether it took more than one page."""
        fact = f"sync {self._adapter.schema_version} {self._github.project} {connection}"
        position = Position(*(self._keeper.vault.fact(fact, ()) if self._keeper.vault else ()))
        cursors: set[str] = set()
        count = 0
        while True:
            try:
                page = self._github.page(connection, position.after)
            except StaleCursor:
                if cursors or not position.after:
                    raise
                position = Position(position.since)
                continue
            long = position.after is not None
            fresh = [item for item in page.items if _updated(item) >= position.since - _OVERLAP_SECONDS]
            position = _advanced(position, page)
            # The cursor follows the records, so a kill between the two costs one page and loses nothing.
            self._store(
                [items.record(item, _KINDS[connection], self._template) for item in filter(items.is_item, fresh)]
            )
            self._keeper.own_vault().set_fact(fact, position)
            count += len(page.items)
            self._project.progress(f"Fetching {_KINDS[connection].replace('_', ' ')}s", count, page.total)
            if position.after is None:
                return long
            if position.after in cursors:
                raise RaisonError("GitHub sent the same page twice. Run `raison sync` again later.")
            cursors.add(position.after)

    def _store(self, records: list[Record]) -> None:
        """One that two passes meet is counted once."""
        page, new = self._keeper.take(self._adapter, records, "sync"), {each.id for each in records} - self._seen
        counted = set(self._tally.changed)
        self._tally.added += page.added
        self._tally.updated += [each for each in page.updated if each not in counted]
        vault = self._keeper.own_vault()
        withheld = sum(each.id in new and vault.is_forgotten(each) for each in records) if page.withheld else 0
        self._tally.withheld += withheld
        self._tally.known += len(new.difference(page.changed)) - withheld
        self._seen |= new


def _updated(item: object) -> float:
    moment = items.moment(str(item.get("updatedAt"))) if isinstance(item, dict) else None
    return moment.timestamp() if moment else 0


def _advanced(position: Position, page: Page) -> Position:
    times = list(filter(None, map(_updated, page.items)))
    top = position.top if position.after else max(times, default=0)
    if page.following is None or any(time < position.since - _OVERLAP_SECONDS for time in times):
        return Position(max(top, position.since))
    return Position(position.since, top, page.following)
