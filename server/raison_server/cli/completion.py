"""The command `completion`, which prints a script, and the answers to that script.

People save the script, so its way of asking is kept: RAISON_COMPLETE=<shell>-v1 raison LINE [WORD]. LINE ends at the
cursor, and WORD is the part of it that bash will replace. The answer's first line is `file` or `dir`, which leaves
the work to the shell, or else `plain` or `open-ended`. Each further line is a value. For zsh and fish, a tab and
its help follow.
"""

import contextlib
import os
import re
import sys
from importlib import resources

import click
from click.shell_completion import CompletionItem, ShellComplete, split_arg_string

from raison_server.cli.suggestions import MOST_VALUES

SHELLS = ("bash", "zsh", "fish")
_CURSOR = "\0"

_EXAMPLES = """\b
Example, in ~/.bashrc: eval "$(raison completion bash)"
In ~/.zshrc, after compinit: eval "$(raison completion zsh)"
In ~/.config/fish/config.fish: raison completion fish | source
"""


@click.command(epilog=_EXAMPLES)
@click.argument("shell", type=click.Choice(SHELLS, case_sensitive=False))
def completion(shell: str) -> None:
    """Print the script that lets a shell complete commands, options, paths and symbols."""
    script = (resources.files("raison_server.cli") / f"completion.{shell}").read_text("utf-8")
    click.echo(script.encode(), nl=False)


def answer(request: str, line: str = "", word: str = "", *_: str) -> None:
    """A key press must never show an error, so whatever goes wrong offers nothing."""
    with contextlib.suppress(Exception, KeyboardInterrupt):
        from raison_server.cli.main import main

        _program, *before, incomplete = _words(line)
        # After "--option=", click completes the value alone.
        option = found[0] if (found := re.match(r"--[\w-]+=", incomplete)) else ""
        completer = ShellComplete(main, {}, "raison", "")
        items = completer.get_completions([os.path.expanduser(each) for each in before], incomplete)  # noqa: PTH111
        # A file's name could hold a line break, or an escape sequence.
        items = [item for item in items if item.value.isprintable()][:MOST_VALUES]
        if items:
            if request == "bash-v1":
                rows = [_for_bash(option + item.value, incomplete, line, word) for item in items]
            else:
                rows = [_with_help(option, item) for item in items]
            sys.stdout.buffer.write(os.fsencode("\n".join([items[0].type, *rows, ""])))


def _words(line: str) -> list[str]:
    *before, last = split_arg_string(line + _CURSOR)
    return [*before, last.removesuffix(_CURSOR)]


def _with_help(option: str, item: CompletionItem) -> str:
    return f"{option}{item.value}\t{' '.join((item.help or '').split())}"


def _for_bash(value: str, incomplete: str, line: str, word: str) -> str:
    """Bash starts a new word at each colon and equals sign, and inserts an answer without quoting it."""
    is_quoted = len(_words(f"{line} ")) == len(_words(line))
    rest = value[len(incomplete) - len(word if is_quoted else _words(word)[-1]) :]
    if not is_quoted:
        return re.sub(r"[^\w/.,:=+@%-]", r"\\\g<0>", rest)
    if line.removesuffix(word).endswith("'"):
        return rest.replace("'", r"'\''")
    return re.sub(r'["$`\\]', r"\\\g<0>", rest)
