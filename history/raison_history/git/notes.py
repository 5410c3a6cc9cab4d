"""Which commits have a note, without touching the notes themselves."""

from pathlib import Path
from weakref import WeakKeyDictionary

from raison_history.git.repository import Repository
from raison_symbols.patterns import lazy

_ENTRY = lazy(rb"\d+ blob ([0-9a-f]+)\t([0-9a-f/]{40,})")
_listings: WeakKeyDictionary[Repository, tuple[object, dict[str, str]]] = WeakKeyDictionary()


def noted(repository: Repository, ref: str) -> dict[str, str]:
    """The blob of each commit's note. git is asked again only once a file that may hold the ref has been replaced."""
    state = ref, [_version(repository.common_folder / name) for name in (ref, "packed-refs", "reftable/tables.list")]
    if not any(state[1]):
        return {}
    known = _listings.get(repository)
    if known is None or known[0] != state:
        listing = repository.git.attempt("ls-tree", "-r", "-z", "--full-tree", ref).stdout
        entries = filter(None, map(_ENTRY.fullmatch, listing.split(b"\0")))
        # With many notes, git spreads them over folders named for the first digits.
        known = _listings[repository] = state, {e[2].decode().replace("/", ""): e[1].decode() for e in entries}
    return known[1]


def _version(file: Path) -> tuple[int, int, int] | None:
    try:
        found = file.stat()
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns, found.st_size
