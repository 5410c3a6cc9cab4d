"""A throwaway checkout of one commit, which borrows a repository's objects and has nothing else of it."""

import os
from pathlib import Path

from raison_history.git.repository import Repository
from raison_history.git.run import Git

_AS_COMMITTED = "* -filter -text -ident -working-tree-encoding\n"


def checkout(repository: Repository, commit: str, folder: Path) -> None:
    """No filter runs, so no program of the user's or the repository's does."""
    folder.mkdir()
    git, own = Git(folder), folder / ".git"
    git.run("init", "-q", "--template=", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}")
    for inner in ("info", "objects/info"):
        (own / inner).mkdir(parents=True, exist_ok=True)
    (own / "info" / "attributes").write_bytes(_AS_COMMITTED.encode())
    # Quoted, since a folder's name may hold a line break.
    objects = b"".join(b"\\%03o" % byte for byte in os.fsencode(repository.common_folder / "objects"))
    (own / "objects" / "info" / "alternates").write_bytes(b'"%s"\n' % objects)
    git.run("update-ref", "--no-deref", "HEAD", commit)
    git.run("read-tree", "--reset", "-u", "--no-sparse-checkout", commit)
