"""Install Raison as a user would, twice, and put each installation to work outside the checkout.

uv installs the wheel, on the Python that is the argument or else on this one. pipx installs the last commit from a git
URL, on this Python. Neither is held to constraints.txt, since a user's installation is not.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
EXTRA = "more-languages"
PATIENCE = 600
REASON = "Clients all retried at once after an outage"
FILES = {
    "net.py": "def retry_delay(attempt):\n    return min(2**attempt, 60) + jitter(attempt)\n",
    "net.erl": "-module(net).\n\npause(0) -> 0;\npause(Attempt) -> min(1 bsl Attempt, 60).\n",
}
_PERSONAL = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX", "PYTHON", "VIRTUAL_ENV", "XDG_", "RAISON_", "CLAUDE_", "CODEX_")


class Failure(Exception):
    pass


def expect(wanted: str, found: object, what: str) -> None:
    if wanted not in str(found):
        raise Failure(f"{what} lacks {wanted!r}:\n{found}")


def run(*command: str | Path, **options: Any) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    if done.returncode:
        raise Failure(f"{' '.join(map(str, command))} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


class User:
    """A new home folder, with one repository in it."""

    def __init__(self, home: Path) -> None:
        self.home, self.repository, self.raison = home, home / "app", home / "bin" / "raison"
        self.repository.mkdir(parents=True)
        kept = {name: value for name, value in os.environ.items() if not name.startswith(_PERSONAL)}
        self.environment = kept | dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(home))

    def install(self, *command: str | Path) -> None:
        # The installers keep the real user's settings and caches, which may name a mirror.
        shared = {
            f"XDG_{kind.upper()}_HOME": os.environ.get(f"XDG_{kind.upper()}_HOME") or str(Path.home() / f".{kind}")
            for kind in ("config", "cache")
        }
        places = dict.fromkeys(("UV_TOOL_DIR", "PIPX_HOME"), str(self.home / "tools"))
        places |= dict.fromkeys(("UV_TOOL_BIN_DIR", "PIPX_BIN_DIR"), str(self.raison.parent))
        run(sys.executable, "-m", *command, cwd=self.home, env=self.environment | shared | places)

    def run(self, *command: str | Path) -> str:
        return run(*command, cwd=self.repository, env=self.environment)

    def commit(self, folder: Path, message: str) -> str:
        """Makes a repository of the folder's files."""
        git = "git", "-C", folder, "-c", "user.name=Tester", "-c", "user.email=tester@example.com"
        for step in ("init",), ("add", "."), ("commit", "--message", message):
            self.run(*git, *step)
        return self.run(*git, "rev-parse", "HEAD").strip()

    @contextlib.contextmanager
    def server(self, command: str) -> Iterator["Server"]:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([self.raison, command], cwd=self.repository, env=self.environment, **pipes) as process:
            (limit := threading.Timer(PATIENCE / 5, process.kill)).start()
            try:
                yield Server(process, has_headers=command == "lsp")
                process.communicate()
                if process.returncode:
                    raise Failure(f"`raison {command}` ended with {process.returncode}.")
            finally:
                limit.cancel()
                process.kill()


class Server:
    """JSON-RPC, framed by headers for LSP and by lines for MCP."""

    def __init__(self, process: Any, has_headers: bool) -> None:
        self._process, self._has_headers, self._asked = process, has_headers, 0

    def tell(self, method: str, params: object, **more: int) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        header = b"Content-Length: %d\r\n\r\n" % len(body)
        self._process.stdin.write(header + body if self._has_headers else body + b"\n")
        self._process.stdin.flush()

    def ask(self, method: str, params: object) -> Any:
        self._asked += 1
        self.tell(method, params, id=self._asked)
        while "method" in (message := self._read()) or message["id"] != self._asked:
            pass
        if "error" in message:
            raise Failure(f"{method} failed: {message['error']}")
        return message["result"]

    def _read(self) -> Any:
        stream = self._process.stdout
        if not (line := stream.readline()):
            raise Failure("The server ended, or took too long, before it answered.")
        if not self._has_headers:
            return json.loads(line)
        while stream.readline().strip():
            pass
        return json.loads(stream.read(int(line.partition(b":")[2])))


def write_history(user: User) -> str:
    for name, text in FILES.items():
        (user.repository / name).write_text(text)
    return user.commit(user.repository, f"Spread retries with jitter\n\n{REASON}, so they now wait.")


def hover(user: User) -> object:
    document = {"uri": (user.repository / "net.py").as_uri()}
    with user.server("lsp") as server:
        server.ask("initialize", {"processId": os.getpid(), "rootUri": user.repository.as_uri(), "capabilities": {}})
        server.tell("initialized", {})
        opened = document | {"languageId": "python", "version": 1, "text": FILES["net.py"]}
        server.tell("textDocument/didOpen", {"textDocument": opened})
        # A hover never waits for the workers, so the first ones may be empty.
        for _ in range(300):
            found = server.ask(
                "textDocument/hover", {"textDocument": document, "position": {"line": 0, "character": 6}}
            )
            if REASON in str(found):
                break
            time.sleep(0.2)
        server.ask("shutdown", None)
        server.tell("exit", None)
    return found


def call_tool(user: User) -> object:
    with user.server("mcp") as server:
        client = {"name": "installs", "version": "1"}
        server.ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        server.tell("notifications/initialized", {})
        return server.ask("tools/call", {"name": "why", "arguments": {"target": "net.py::retry_delay"}})


def put_to_work(user: User, python: str) -> str:
    citation, raison = f"commit:{write_history(user)}", user.raison
    expect(REASON, user.run(raison, "why", "retry_delay"), "`why`")
    stages = json.loads(user.run(raison, "index", "--offline", "--json"))["stages"]
    expect("True", stages["symbols"]["complete"] and stages["evidence"]["complete"], f"`index`, with {stages},")
    expect(citation, user.run(raison, "ask", "--json", "why do clients wait before retries?"), "`ask`")
    expect(REASON, hover(user), "The hover")
    expect(citation, call_tool(user), "The MCP tool `why`")
    expect("complete -F", user.run(raison, "completion", "bash"), "`completion`")
    # This loads each grammar, adapter and library, and fails if one is missing.
    doctor, erlang = user.run(raison, "doctor"), user.run(raison, "why", "net.erl:4")
    version = tuple(map(int, run(python, "-c", "import sys; print(*sys.version_info[:2])").split()))
    if version < (3, 13):
        expect("pause", erlang, "`why` in Erlang")
    else:
        expect(EXTRA, erlang, "`why` in Erlang")
        expect(EXTRA, doctor, "`doctor`")
    return f"Python {version[0]}.{version[1]}"


def from_wheel(folder: Path, python: str) -> str:
    # The wheel is built from the source distribution, so this also shows that to be whole.
    run(sys.executable, "-m", "uv", "build", "--python", sys.executable, "--out-dir", folder / "dist", ROOT)
    (wheel,) = (folder / "dist").glob("*.whl")
    user = User(folder / "home")
    user.install("uv", "tool", "install", "--python", python, "--no-build", f"{wheel}[{EXTRA}]")
    return f"uv, from the wheel, on {put_to_work(user, python)}"


def from_git(folder: Path, python: str) -> str:
    user, origin = User(folder / "home"), folder / "origin"
    # A checkout in CI may be shallow. pip asks for a partial clone, and of a shallow repository git 2.39 makes one by
    # starting fetches without end. So the last commit's files go into a repository of their own.
    run("git", "archive", "--output", folder / "files.zip", "HEAD", cwd=ROOT)
    shutil.unpack_archive(folder / "files.zip", origin)
    user.commit(origin, "Start")
    source = f"raison[{EXTRA}] @ git+{origin.as_uri()}"
    user.install("pipx", "install", "--backend", "pip", "--python", python, "--pip-args=--no-compile", source)
    return f"pipx, from a git URL, on {put_to_work(user, python)}"


def main(python: str = sys.executable) -> int:
    failed = False
    with tempfile.TemporaryDirectory(prefix="raison-installs-") as scratch, ThreadPoolExecutor() as pool:
        folder = Path(scratch).resolve()
        for trial in (
            pool.submit(from_wheel, folder / "uv", python),
            pool.submit(from_git, folder / "pipx", sys.executable),
        ):
            try:
                print(f"ok   {trial.result()}")
            except (Failure, OSError, subprocess.TimeoutExpired) as error:
                print(f"FAIL {error}", file=sys.stderr)
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
