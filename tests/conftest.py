import os

import pytest

from support.lsp import Editor
from support.repos import Repo

pytest_plugins = ["support.models"]

_PERSONAL = (
    *"GIT_ XDG_ GH_ GITHUB_ GEMINI_ AIDER_ ATUIN_ HISTFILE ZDOTDIR HF_HOME HF_TOKEN".split(),
    *"RAISON_ENDPOINT RAISON_NOTE RAISON_BACKUP".split(),
)


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """No test reads the settings of whoever runs it, finds a repository above its own folder, or downloads."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(_PERSONAL):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    monkeypatch.setenv("CODEX_HOME", str(home / ".codex"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path_factory.getbasetemp()))
    return home


@pytest.fixture
def repo(tmp_path, scratch_home):
    return Repo(tmp_path / "repo")


@pytest.fixture
async def start(scratch_home):
    """Starts servers. At the end, each that still runs must stop cleanly, and none may have logged a fault."""
    editors = []

    async def start(*folders, **options):
        editors.append(editor := Editor())
        return await editor.start(*folders, **options)

    yield start
    running = [editor for editor in editors if editor.exit_status is None]
    for editor in editors:
        await editor.stop()
    assert [editor.exit_status for editor in running] == [0] * len(running)
    assert [editor.log for editor in editors] == [""] * len(editors)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI all that a test needs is installed, so a skip there means that a test has stopped running."""
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report
