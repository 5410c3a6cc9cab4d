"""Pages of pull requests and issues from GitHub's GraphQL API, through `gh api`.

REST would take three more requests for each pull request, to get its commits, comments and reviews.
"""

import json
import re
import time
from typing import Any, NamedTuple

from raison_history.errors import RaisonError
from raison_history.git.forge import forge_of
from raison_history.git.repository import Repository
from raison_history.programs import Finished, Gh
from raison_history.redact import redact
from raison_history.sources.forge import projects
from raison_symbols.patterns import lazy

PAGE_SIZE, _SMALLEST_PAGE = 50, 5

_SAID = "author { login __typename } body createdAt"
_COMMON = f"number title state url updatedAt {_SAID} comments(first: 30) {{ nodes {{ {_SAID} }} }}"
FIELDS = {
    "pullRequests": f"""{_COMMON} mergedAt mergeCommit {{ oid }} headRefOid
        commits(first: 100) {{ nodes {{ commit {{ oid }} }} }} reviews(first: 10) {{ nodes {{ {_SAID} }} }}
        closingIssuesReferences(first: 20) {{ nodes {{ number url }} }}""",
    "issues": _COMMON,
}
_QUERY = """query($owner: String!, $name: String!, $first: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    %s(first: $first, after: $after, orderBy: {field: UPDATED_AT, direction: DESC}) {
      totalCount pageInfo { hasNextPage endCursor } nodes { %s }
    }
  }
}"""
_PROJECT = lazy(r"([a-z0-9][a-z0-9.-]{0,250})/(\w[\w-]{0,99})/((?!\.\.?$)[\w.-]{1,100})", re.ASCII)
_NEEDS_LOGIN = 4
_EXPORT = "Export the pull requests and use `raison import`."


class Page(NamedTuple):
    items: list[Any]
    following: str | None
    """The cursor of the next page, if there is one."""
    total: int


class StaleCursor(RaisonError):
    pass


class _TooSlow(RaisonError):
    pass


class GitHub:
    def __init__(self, repository: Repository) -> None:
        url = repository.remote_url()
        self.project, forge = projects.of_remote(url), forge_of(url)
        found = _PROJECT.fullmatch(self.project)
        if not found or (forge and forge.kind != "github"):
            add = "Add one named `origin` or `upstream` with `git remote add`."
            raise RaisonError(f"This clone has no GitHub remote. {add} Is it on GitLab? {_EXPORT}")
        host, self._owner, self._name = found.groups()
        self._gh, self._size = Gh(host, repository.work_trees()), PAGE_SIZE
        # The repository names the host, so gh is sent there only if the user has logged in to it.
        if host != "github.com" and self._gh.run("auth", "status").status:
            raise RaisonError(
                f"This clone has no GitHub remote that gh is logged in to. If you trust {host} and it runs "
                f"GitHub Enterprise, run `gh auth login --hostname {host}`. Is it another forge? {_EXPORT}"
            )

    def page(self, connection: str, after: str | None) -> Page:
        """The most recently updated come first."""
        # A raw field is never taken for a file's name or a placeholder.
        texts = {"query": _QUERY % (connection, FIELDS[connection]), "owner": self._owner, "name": self._name}
        fields = [f"--raw-field={name}={text}" for name, text in (texts | {"after": after}).items() if text]
        while True:
            done = self._gh.run("api", "graphql", "--include", f"--field=first={self._size}", *fields)
            try:
                return self._page(done, connection)
            except _TooSlow:
                if self._size <= _SMALLEST_PAGE:
                    raise
                self._size = max(self._size // 2, _SMALLEST_PAGE)

    def _page(self, done: Finished, connection: str) -> Page:
        head, _, body = done.output.replace("\r\n", "\n").partition("\n\n")
        try:
            reply = json.loads(body)
            found = reply["data"]["repository"][connection]
            more = found["pageInfo"]["hasNextPage"]
            # A single item that the user may not see is null, and an error beside the rest.
            if all(error.get("type") in ("FORBIDDEN", "NOT_FOUND") for error in reply.get("errors", ())):
                following = str(found["pageInfo"]["endCursor"]) if more else None
                return Page(list(found["nodes"]), following, int(found["totalCount"]))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        raise self._failure(done, head.lower(), body)

    def _failure(self, done: Finished, head: str, body: str) -> RaisonError:
        status = int(found[1]) if (found := re.match(r"http/\S+ (\d{3})", head)) else 0
        types = set(re.findall(r'"type": ?"([A-Z_]+)"', body))
        said = " ".join(redact(done.errors[:2000]).split()).removeprefix("gh: ")[:300].rstrip(".")
        if status == 429 or types & {"RATE_LIMITED", "RATE_LIMIT"} or "rate limit" in said.lower():
            return RaisonError(f"GitHub's rate limit is reached. Run `raison sync` again {_when(head)}.")
        if done.status == _NEEDS_LOGIN or status == 401:
            return RaisonError(f"gh is not logged in to {self._gh.host}. Run `gh auth login`, then sync again.")
        if status == 404 or "NOT_FOUND" in types:
            remedy = "Check `git remote -v`, and with `gh auth status` that your account may read it."
            return RaisonError(f"GitHub has no repository {self.project} that you can see. {remedy}")
        if "INVALID_CURSOR_ARGUMENTS" in types:
            return StaleCursor("GitHub refused its own cursor. Run `raison sync` again later.")
        if status in (502, 504) or "RESOURCE_LIMITS_EXCEEDED" in types or "result of a timeout" in said:
            return _TooSlow("GitHub timed out, even on small pages. Run `raison sync` again later.")
        cause = said or "its answer is not the JSON that was asked for"
        return RaisonError(f"gh failed ({cause}). Check the network and `gh auth status`, then sync again.")


def _when(head: str) -> str:
    numbers = {name: int(value) for name, value in re.findall(r"(?m)^([\w-]+): *([0-9]{1,10})$", head)}
    wait = numbers.get("retry-after", 60)
    if "retry-after" not in numbers and not numbers.get("x-ratelimit-remaining") and "x-ratelimit-reset" in numbers:
        wait = numbers["x-ratelimit-reset"] - int(time.time())
    minutes = min(max(-(-wait // 60), 1), 24 * 60)
    clock = time.strftime("%H:%M", time.localtime(time.time() + minutes * 60))
    return f"in {minutes} minute{'s' * (minutes > 1)}, at {clock}"
