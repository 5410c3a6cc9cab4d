"""As in test_uses.py, for the languages of the extra `more-languages`."""

import pytest

from symbols.test_uses import meaning

OTHERS = {
    "lib/net.ex": "defmodule App.Net do\n  def pause(0), do: 0\n  def pause(n), do: n\nend\n",
    "src/net.erl": "pause(0) -> 0;\npause(N) -> N.\nlength(_) -> 0.\n",
    "src/Net.hs": "pause 0 = 0\npause n = n\nretryDelay n = n\n",
    "lib/net.ml": "let pause n = n\n",
    "R/net.R": "retry_delay <- function(n) n\n",
}
ELIXIR = "defmodule A do\n  def wait(n), do: n\n  def f(%s), do: %s\nend"


@pytest.mark.parametrize(
    ("path", "marked", "expected"),
    [
        ("a.ex", ELIXIR % ("", "|wait(1)"), "a.ex::A.wait"),
        ("a.ex", ELIXIR % ("wait", "|wait + 1"), None),
        ("a.ex", ELIXIR % ("", "Net.|pause(1)"), "lib/net.ex::App.Net.pause"),
        ("a.ex", ELIXIR % ("net", "net.|pause"), None),
        ("a.erl", "wait() -> 1.\nf() -> |wait().", "a.erl::wait"),
        ("a.erl", "wait() -> 1.\nf() -> {|wait, 1}.", None),
        ("a.erl", "f() -> net:|pause(1).", "src/net.erl::pause"),
        ("a.erl", "f() -> timer:|pause(1).", None),
        ("a.erl", "f() -> |length([]).", None),
        ("a.hs", "wait n = n\nf = |wait 1", "a.hs::wait"),
        ("a.hs", "wait :: a -> a\n|wait n = n", "a.hs::wait"),
        ("a.hs", "wait n = n\nf wait = |wait 1", None),
        ("a.hs", "wait n = n\nf = |wait 1\n  where wait a = a", None),
        ("a.hs", "f = Net.|pause 1", "src/Net.hs::pause"),
        ("a.hs", "f = |retryDelay 1", "src/Net.hs::retryDelay"),
        ("a.ml", "let wait n = n\nlet f () = |wait 1", "a.ml::wait"),
        ("a.ml", "let wait n = n\nlet f wait = |wait 1", None),
        ("a.ml", "let wait n = n\nlet f () = let wait = 1 in |wait", None),
        ("a.ml", "let f () = Net.|pause 1", "lib/net.ml::pause"),
        ("a.R", "f <- function() |retry_delay(1)", "R/net.R::retry_delay"),
        ("a.R", "f <- function(retry_delay) |retry_delay(1)", None),
        ("a.R", "f <- function() g(|retry_delay = 1)", None),
    ],
)
def test_a_use_means(path, marked, expected):
    assert meaning(path, marked, OTHERS) == expected
