import contextlib
import os
import shutil
import signal

import pytest

from raison_history.errors import AskAgain
from raison_history.evidence.keeper import Keeper, Policy
from raison_history.evidence.library import Library
from raison_history.indexing import recovery
from raison_history.project import Project
from raison_history.sources.forge.sync import Sync
from support.fake_gh import FakeGh
from support.repos import refusal, started


@pytest.fixture
def gh(repo, tmp_path, monkeypatch):
    """PATH holds git and this, and so no real gh."""
    fake, tools = FakeGh(tmp_path / "bin"), tmp_path / "tools"
    tools.mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", f"{fake.program.parent}{os.pathsep}{tools}")
    repo.commit("Start", {"app.py": "x = 1\n"})
    repo.git("remote", "add", "origin", "git@github.com:Example/shop.git")
    return fake


def stored(repo, kind="pull_request"):
    with contextlib.closing(Project.holding(repo.path)) as project:
        return {int(record.key): record for record in Library(project.at(), Policy()).of_kind(kind)}


def synced(repo):
    (row,) = repo.json("sync")["imports"]
    return row["added"], row["updated"]


def test_a_pull_request_comes_with_its_commits_comments_and_issues(repo, gh):
    secret = "gh" + "p_" + "a1B2c3D4e5F6" * 3
    gh.put("issues", [7], body=f"It fails with {secret}", state="CLOSED")
    bot = {"author": {"login": "meter", "__typename": "Bot"}, "body": "Coverage rose."}
    gh.put(
        "pullRequests",
        [12],
        body="Clients all retried at once.",
        state="MERGED",
        mergeCommit={"oid": repo.head()},
        commits={"nodes": [{"commit": {"oid": "a" * 40}}]},
        comments={"nodes": [bot, {"author": None, "body": "Cap it."}]},
        closingIssuesReferences={"nodes": [{"number": 7, "url": "https://github.com/example/shop/issues/7"}]},
    )
    assert repo.run("sync").stdout == "forge: 2 added.\n"
    pull = stored(repo)[12]
    assert (pull.status, pull.text) == ("merged", "Clients all retried at once.\n\nSomeone: Cap it.")
    assert [link.target for link in pull.relations] == [f"commit:{repo.head()}", f"commit:{'a' * 40}", "issue:7"]
    assert stored(repo, "issue")[7].text == "It fails with [redacted]"


def test_only_sync_runs_gh(repo, gh):
    repo.json("why", "app.py")
    repo.json("sources")
    assert gh.requests() == []
    assert repo.run("sync").stdout == "forge: nothing new.\n"
    repo.json("sources", "disable", "forge")
    assert "raison sources enable forge" in refusal(repo, "sync")


def test_a_second_sync_asks_only_for_what_changed(repo, gh):
    gh.put("pullRequests", range(1, 131))
    (row,) = repo.json("sync")["imports"]
    assert (row["added"], row["known"]) == (130, 0)
    gh.requests()
    gh.put("pullRequests", [3, 131], title="Later")
    assert synced(repo) == (1, 1)
    assert len(gh.requests()) == 2
    assert synced(repo) == (0, 0)


def test_items_updated_during_paging_are_not_missed(repo, gh):
    gh.put("pullRequests", range(1, 131))
    gh.set(events={2: {"update": [5, 125, 131]}, 3: {"update": [20]}})
    assert synced(repo) == (131, 0)
    assert {number for number, pull in stored(repo).items() if pull.title == "Changed meanwhile"} == {5, 20, 125, 131}


def test_it_resumes_after_a_rate_limit(repo, gh):
    gh.put("pullRequests", range(1, 161))
    gh.set(allowance=3)
    message = refusal(repo, "sync")
    assert "again in 30 minutes" in message and "150 fetched so far are kept" in message
    gh.put("pullRequests", [2, 100], title="While waiting")
    gh.set(allowance=3)  # The last page, what changed meanwhile, and the issues.
    assert synced(repo) == (10, 1)
    assert stored(repo)[2].title == stored(repo)[100].title == "While waiting"


def test_it_is_begun_again_after_a_passing_fault(repo, gh):
    gh.put("pullRequests", [1])
    faults = [AskAgain("The index was replaced. Ask again.")]

    def work():
        with contextlib.closing(Project.holding(repo.path)) as project:
            Sync(Keeper(project.at(), Policy())).run()
        if faults:
            raise faults.pop()

    recovery.persevering(work)
    assert list(stored(repo)) == [1]


def test_it_resumes_after_a_kill(repo, gh):
    gh.put("pullRequests", range(1, 161))
    gh.set(events={4: {"kill": True}})
    with started(repo, "sync") as process:
        assert process.wait() == -signal.SIGKILL
    assert len(stored(repo)) == 150
    gh.set(allowance=3, events={})
    assert synced(repo) == (10, 0)


def test_a_cursor_that_has_expired_is_dropped(repo, gh):
    gh.put("pullRequests", range(1, 61))
    gh.set(allowance=1)
    refusal(repo, "sync")
    gh.set(allowance=100, generation=1)
    assert synced(repo) == (10, 0)


def test_pages_shrink_when_github_times_out(repo, gh):
    gh.put("pullRequests", range(1, 31))
    gh.set(largest=20)
    assert synced(repo) == (30, 0)
    gh.set(largest=0)
    assert "timed out" in refusal(repo, "sync")


def replying(*reply):
    return {"events": {1: {"reply": reply}}}


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ({"hosts": []}, "gh auth login"),
        ({"project": "example/other"}, "no repository github.com/example/shop"),
        (replying("401 Unauthorized", {"message": "Bad credentials"}), "gh auth login"),
        (replying("404 Not Found", {"message": "Not Found"}), "no repository"),
        (replying("403 Forbidden", {"message": "A secondary rate limit"}, "Retry-After: 120\r\n"), "in 2 minutes"),
        (replying("403 Forbidden", {"message": "SAML \x1b[2J enforcement"}), "enforcement"),
        (replying("200 OK", {"data": []}), "not the JSON"),
    ],
)
def test_a_failure_names_its_remedy(repo, gh, state, words):
    gh.set(**state)
    message = refusal(repo, "sync")
    assert words in message and "\x1b" not in message


@pytest.mark.parametrize(
    "remote",
    [
        "/srv/shop.git",
        "https://gitlab.com/example/shop.git",
        "https://github.com/example/shop/../../other",
        "https://github.com/{owner}/@file",
        "ssh://--help/example/shop",
    ],
)
def test_another_kind_of_remote_never_reaches_gh(repo, gh, remote):
    repo.git("remote", "set-url", "origin", remote)
    assert "no GitHub remote" in refusal(repo, "sync")
    assert gh.requests() == []


def test_another_host_is_asked_only_once_the_user_has_logged_in_to_it(repo, gh, monkeypatch):
    host = "github.com.example.invalid"
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "for-another-host")
    repo.git("remote", "set-url", "origin", f"https://{host}/example/shop.git")
    assert f"gh auth login --hostname {host}" in refusal(repo, "sync")
    assert gh.requests() == [{"command": "auth", "host": host, "token": None}]
    gh.set(hosts=[host])
    monkeypatch.setenv("GH_HOST", host)
    assert synced(repo) == (0, 0)
    assert gh.requests()[-1] == {"command": "api", "host": host, "token": "for-another-host"}


def test_a_repository_cannot_supply_gh(repo, gh, tmp_path, monkeypatch):
    planted = FakeGh(repo.path / "bin")
    gh.program.unlink()
    gh.program.symlink_to(planted.program)
    FakeGh(tmp_path / "relative")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join(["relative", str(planted.program.parent), os.environ["PATH"]]))
    assert "Install it" in refusal(repo, "sync")
    assert planted.requests() == []
