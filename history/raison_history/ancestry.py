"""The commit graph in memory."""

from collections.abc import Collection, Container

from raison_history.store.commits import Commits


class Graph:
    def __init__(self, commits: Commits) -> None:
        self._commits = commits
        self._first: dict[int, int] = {}
        self._others: dict[int, tuple[int, ...]] = {}
        self._generation: dict[int, int] = {}
        self._last = 0

    def _load(self, commit: int) -> None:
        if commit > self._last:
            edges = self._commits.edges(after=self._last)
            self._first.update(zip(edges.commits, edges.first_parents, strict=True))
            self._generation.update(zip(edges.commits, edges.generations, strict=True))
            self._others.update(edges.other_parents)
            self._last = max(edges.commits, default=self._last)

    def nearest(self, start: int, wanted: Collection[int], barriers: Container[int] = ()) -> int | None:
        """The first wanted commit on the way back from `start`, trying first parents first and passing no barrier."""
        if not wanted:
            return None
        self._load(max(start, *wanted))
        floor = min(self._generation[commit] for commit in wanted)
        seen, stack = set(), [start]
        while stack:
            commit = stack.pop()
            if commit in wanted:
                return commit
            if commit and commit not in seen and commit not in barriers and self._generation[commit] > floor:
                seen.add(commit)
                if commit in self._others:
                    stack += reversed(self._others[commit])
                stack.append(self._first[commit])
        return None

    def is_ancestor(self, older: int, newer: int) -> bool:
        """A commit is its own ancestor."""
        return self.nearest(newer, (older,)) is not None

    def merged_by(self, head: int) -> dict[int, int | None]:
        """Each commit that `head` has, with the merge that brought it in; None for those on its first-parent line."""
        self._load(head)
        found: dict[int, int | None] = {}
        stack: list[tuple[int, int | None]] = [(head, None)]
        first, others = self._first, self._others
        while stack:
            commit, merge = stack.pop()
            # All that the first parent has is seen before any side branch is.
            while commit and commit not in found:
                found[commit] = merge
                if commit in others:
                    stack += [(side, commit) for side in reversed(others[commit])]
                commit = first.get(commit, 0)
        return found
