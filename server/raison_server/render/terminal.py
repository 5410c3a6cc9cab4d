"""Text for a terminal. Styles and links are added only for a real one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from raison_server.answers.model import Answer, Citation
from raison_server.render.text import one_line, pieces, safe

if TYPE_CHECKING:
    from raison_server.answers.show import Evidence

_WIDEST = 110
_SOURCES = 8


@dataclass(frozen=True)
class Terminal:
    width: int | None = None
    """None for a pipe, where each claim stays on one line."""
    styled: bool = False

    def answer(self, item: Answer, sources: bool = True) -> str:
        about = item.about
        where = f"  {one_line(about.path)}:{about.range[0]}" if about and about.range and about.kind != "lines" else ""
        lines = [self._style(one_line(item.title), bold=True) + self._style(where, dim=True), ""]
        for claim in item.claims:
            listed = claim.role in ("change", "incident", "match")
            text = claim.text + (" (uncertain)" if claim.uncertain and claim.role != "notice" else "")
            lines.append(
                self._paragraph(text, claim.citations, "- " if listed else "  - " if claim.role == "candidate" else "")
            )
        if item.limits:
            lines += ["", *(self._paragraph(f"Note: {limit}", (), "") for limit in item.limits)]
        if sources and item.citations:
            shown = item.citations[:_SOURCES]
            column = max(len(citation.label) for citation in shown)
            rows = (f"{c.label:{column}}  {c.date[:10]}  {one_line(_where(c))}" for c in shown)
            lines += ["", *(self._style(row, dim=True) for row in rows)]
        return "\n".join(lines)

    def ranking(self, item: Answer) -> str:
        rows = [
            f"{rank:2}. {each.score:.2f}  {one_line(each.id[:19] if each.id.startswith('commit:') else each.id)}"
            f"  {one_line(each.title)[:60]}\n{'':10}" + "  ".join(f"{n} {v:+.2f}" for n, v in each.signals.items())
            for rank, each in enumerate(item.ranking, 1)
        ]
        return "\n\n" + ("\n".join(rows) or "Nothing was ranked: the answer comes straight from history.")

    def evidence(self, item: Evidence) -> str:
        colours = {"+": "green", "-": "red", "@": "cyan"}
        patch = [
            self._style(line, fg=colours[line[0]]) if line[:1] in colours else line
            for line in safe(item.patch).split("\n")
        ]
        return "\n\n".join(filter(None, (safe(item.text), item.citation.url, "\n".join(patch).rstrip())))

    def _paragraph(self, text: str, citations: Sequence[Citation], bullet: str) -> str:
        """Wrapped by visible length, with a hanging indent."""
        words: list[tuple[str, int]] = [("", 0)]
        for kind, content, citation in pieces(text, citations):
            shown = f"`{content}`" if kind == "code" and not self.styled else content
            for part in [shown] if citation else re.split("( )", shown):
                if part == " ":
                    words.append(("", 0))
                elif part:
                    styled = (
                        self._reference(citation)
                        if citation
                        else self._style(part, fg="cyan")
                        if kind == "code"
                        else part
                    )
                    words[-1] = words[-1][0] + styled, words[-1][1] + len(part)
        out, used = bullet, len(bullet)
        for number, (word, size) in enumerate(words):
            if number and self.width and used + 1 + size > min(self.width, _WIDEST):
                out, used = f"{out}\n  {word}", 2 + size
            else:
                out, used = f"{out}{' ' * bool(number)}{word}", used + bool(number) + size
        return out

    def _reference(self, citation: Citation) -> str:
        label = self._style(citation.label, fg="yellow")
        return f"\x1b]8;;{citation.url}\x1b\\{label}\x1b]8;;\x1b\\" if self.styled and citation.url else label

    def _style(self, text: str, fg: str | None = None, bold: bool | None = None, dim: bool | None = None) -> str:
        return click.style(text, fg=fg, bold=bold, dim=dim) if self.styled and text else text


def _where(citation: Citation) -> str:
    if citation.is_file:
        return f"{citation.ref}:{citation.line or 1}"
    return citation.url or f"raison show {citation.ref[:12] if citation.kind == 'commit' else citation.id}"
