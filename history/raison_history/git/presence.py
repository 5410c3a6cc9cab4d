"""Which commits git still has. The index remembers those that `git gc` has pruned."""

from collections.abc import Sequence

from raison_history.git.run import Git


def pruned(git: Git, shas: Sequence[str]) -> set[str]:
    if not shas:
        return set()
    listing = git.attempt("cat-file", "--batch-check", stdin="".join(f"{sha}\n" for sha in shas).encode()).stdout
    return {line.split()[0] for line in listing.decode().splitlines() if line.endswith(" missing")}
