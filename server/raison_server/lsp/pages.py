"""Answers and evidence as Markdown files, for clients that can open nothing else."""

import contextlib
import hashlib
import os
import re
from pathlib import Path

from raison_history.errors import RaisonError
from raison_history.evidence import home
from raison_history.store import files
from raison_server.answers.model import Citation


class Pages:
    def __init__(self, common_folder: Path) -> None:
        self._common_folder = common_folder
        self._folder = files.derived_folder(common_folder) / "pages"

    def _folder_for(self, private: bool) -> Path:
        """Private text stays with the user's evidence, and out of a git folder, which gets copied and shared."""
        own = home.folder_of(self._common_folder) if private else None
        return own / "pages" if own else self._folder

    def of(self, citation: Citation) -> Path:
        plain = re.fullmatch(r"[a-z_]+:[0-9a-f]+", citation.id)
        name = f"{citation.kind}-{citation.ref[:12]}" if plain else _file_name(citation.id)
        return self._folder_for(citation.private) / f"{name}.md"

    def titled(self, title: str, private: bool) -> Path:
        return self._folder_for(private) / f"{_file_name(title)}.md"

    def write(self, page: Path, markdown: str) -> Path:
        draft = page.with_suffix(f".{os.getpid()}")
        try:
            page.parent.mkdir(mode=0o700, exist_ok=True)
            draft.write_text(markdown, "utf-8")
            draft.replace(page)
        except OSError as error:
            with contextlib.suppress(OSError):
                draft.unlink()
            raise RaisonError(f"Cannot write {page} ({error.strerror}). Free some disk space.") from error
        return page

    def renew(self, page: Path) -> bool:
        """Whether the page exists. If so, it is now the last to be pruned."""
        try:
            os.utime(page)
        except OSError:
            return False
        return True


def _file_name(words: str) -> str:
    slug = "-".join(re.findall(r"[A-Za-z0-9_]+", words))[:60]
    return f"{slug}-{hashlib.sha256(words.encode(errors='replace')).hexdigest()[:6]}"
