"""The pull request that a commit came in, and the issues that it names."""

import re
from typing import NamedTuple

from raison_history.project import Snapshot
from raison_history.reasons import prose
from raison_history.records import Commit
from raison_symbols.patterns import lazy

_SQUASHED = lazy(r"\((?:#|!|GH-|pull request #)(\d{1,8})\)\.?$")
_MERGED = lazy(
    r"\AMerge (?:pull request|PR) #(\d{1,8})\b|\A(?:Auto|Rollup) merge of #(\d{1,8})\b"
    r"|\AMerge pull request '.*' \(#(\d{1,8})\) from|\AMerged in \S+ \(pull request #(\d{1,8})\)"
    r"|^See merge request \S*!(\d{1,8})$|^(?:PR-URL|Reviewed-on|Pull-Request): \S+/pulls?/(\d{1,8})$",
    re.MULTILINE,
)
_ISSUE = lazy(r"\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see|issue|for):? (?:issue )?#(\d{1,8})\b", re.I)
PLAIN_MERGE = lazy(r"Merge (?:remote|branch|commit|tag|git:|https?:|'|\S+ into )")
_OUTER_MERGES = 2


class PullRequest(NamedTuple):
    number: int
    commit: Commit
    """The merge or squash commit that gives the number."""


def pull_number(commit: Commit) -> int | None:
    found = _MERGED.search(commit.message) or _SQUASHED.search(commit.subject)
    return int(next(filter(None, found.groups()))) if found else None


def merge_of(snapshot: Snapshot, commit: Commit) -> Commit | None:
    """The merge that brought a commit in, passing over a contributor's own merges on the way."""
    for _ in range(_OUTER_MERGES):
        number = snapshot.merged_by.get(commit.id)
        if number is None:
            break
        merge = snapshot.project.commit(number)
        if pull_number(merge) or not PLAIN_MERGE.match(merge.subject) or snapshot.merged_by[number] is None:
            return merge
        # Updating a branch from the main line makes that line's commits look like the branch's.
        if re.search(
            r"\b(?:main|master|trunk|develop|stable|upstream|\d+\.[\dx]+)\b", merge.subject.partition(" into ")[0]
        ):
            break
        commit = merge
    return None


def pull_request(snapshot: Snapshot, commit: Commit) -> PullRequest | None:
    if number := pull_number(commit):
        return PullRequest(number, commit)
    merge = merge_of(snapshot, commit)
    return PullRequest(number, merge) if merge and (number := pull_number(merge)) else None


def issues(commit: Commit) -> list[int]:
    return list(dict.fromkeys(map(int, _ISSUE.findall(commit.message))))


def title(commit: Commit) -> str:
    """The subject, less a pull request's number."""
    subject, rest = prose.split(commit.message)
    # These subjects are the forge's, and the author's follows them.
    if (
        subject == prose.ADVISORY or subject.startswith(("Merge pull request #", "Merge pull request from GHSA"))
    ) and rest.strip("\n *"):
        return rest.strip("\n *").partition("\n")[0].strip()
    return _SQUASHED.sub("", subject).strip() or subject


def without_type(subject: str) -> str:
    """Without a conventional prefix such as "feat(jwt):"."""
    return re.sub(r"^(?:feat|fix|chore|refactor|perf)(?:\([^)]*\))?!?: *", "", subject)
