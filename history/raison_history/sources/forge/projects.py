"""A project on a forge is known as `host/path`, in lower case."""

from raison_history.git.forge import forge_of
from raison_history.git.repository import Repository
from raison_symbols.patterns import lazy

_ADDRESS = lazy(r"https?://(?:www\.)?([\w.-]+)(?::\d+)?/([\w.~%+/-]+)")


def named(address: str) -> str:
    """From its web or API address. Empty if that is none."""
    found = _ADDRESS.fullmatch(address.lower())
    if not found:
        return ""
    host, path = found.groups()
    if host.startswith("api.") or path.startswith("api/v3/"):
        host, path = host.removeprefix("api."), path.removeprefix("api/v3/").removeprefix("repos/")
    return f"{host}/{path}"


def of_remote(url: str | None) -> str:
    forge = forge_of(url, "github")  # The kind decides only the routes.
    return named(forge.project) if forge else ""


def of_remotes(repository: Repository) -> dict[str, bool]:
    """Each remote's project, and whether its host is known to be a forge."""
    names = (repository.git.line("remote") or "").split()
    urls = [repository.git.line("remote", "get-url", "--", name) for name in names]
    return {name: forge_of(url) is not None for url in urls if (name := of_remote(url))}
