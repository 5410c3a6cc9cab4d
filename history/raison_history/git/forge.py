"""Web addresses of commits, pull requests and issues, from a remote's address."""

import re
from dataclasses import dataclass

from raison_symbols.patterns import lazy

_ROUTES = {
    "github": ("commit", "pull", "issues"),
    "gitlab": ("-/commit", "-/merge_requests", "-/issues"),
    "bitbucket": ("commits", "pull-requests", "issues"),
    "gitea": ("commit", "pulls", "issues"),
}
KINDS = tuple(_ROUTES)
_HOST_WORDS = {**{kind: kind for kind in KINDS}, "codeberg": "gitea", "forgejo": "gitea", "salsa": "gitlab"}
_URL = lazy(r"(?P<scheme>[a-z+]+)://(?:[^/]*@)?(?P<host>[\w.-]+)(?P<port>:\d+)?/(?P<path>[^?#]+).*", re.I)
_SCP = lazy(r"(?:[^/]*@)?(?P<host>[\w.-]{2,}):/?(?P<path>[^/].*)")
_SSH_ALIAS = lazy(r"(?:(?:alt)?ssh\.)?(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)(?:[-_][\w-]+)?")
# Names that people give a second account in ~/.ssh/config, such as "github-work".
_GITHUB_ALIAS = lazy(r"(?:\w+[-_])?github(?:[-_][\w-]+)?")
_BITBUCKET_SERVER = lazy(r"(?:(?P<context>.+/)?scm/)?(?P<user>~)?(?P<owner>[^/]+)/(?P<name>[^/]+)")


@dataclass(frozen=True)
class Forge:
    kind: str
    project: str

    def commit(self, sha: str) -> str:
        return f"{self.project}/{_ROUTES[self.kind][0]}/{sha}"

    def pull_request(self, number: int) -> str:
        return f"{self.project}/{_ROUTES[self.kind][1]}/{number}"

    def issue(self, number: int) -> str:
        return f"{self.project}/{_ROUTES[self.kind][2]}/{number}"


def forge_of(remote: str | None, kind: str | None = None) -> Forge | None:
    """The address is rebuilt from its host and path alone, so no credential can reach a link."""
    found = remote and (_URL.fullmatch(remote) or _SCP.fullmatch(remote))
    if not found:
        return None
    parts = found.groupdict()
    host, path = parts["host"].lower(), parts["path"].strip("/").removesuffix(".git")
    scheme = (parts.get("scheme") or "").lower()
    if scheme in ("http", "https"):
        site = f"{scheme}://{host}{parts['port'] or ''}"
    elif _GITHUB_ALIAS.fullmatch(host):
        site = "https://github.com"
    else:
        site = f"https://{alias[1] if (alias := _SSH_ALIAS.fullmatch(host)) else host}"
    kind = kind or next((known for word, known in _HOST_WORDS.items() if word in host), None)
    if kind is None or scheme == "file" or not re.fullmatch(r"[\w.~%+/-]+", path):
        return None
    if kind == "bitbucket" and not site.endswith("bitbucket.org") and (own := _BITBUCKET_SERVER.fullmatch(path)):
        path = f"{own['context'] or ''}{'users' if own['user'] else 'projects'}/{own['owner']}/repos/{own['name']}"
    return Forge(kind, f"{site}/{path}")
