"""How long a running server takes to answer distinct questions, beside git: python benchmarks/asking.py CLONE

Run `raison index` in the clone first. The questions are made from commit subjects, so each has an answer.
"""

import argparse
import random
import re
import statistics
from pathlib import Path

from measuring import RAISON, git, seconds, timed
from stdio import Client

QUESTIONS, WARM_UP = 100, 5
FORMS = ("why did we {}", "what was the problem with {}", "when did {} change", "{}", "is there a reason for {}")


def questions(root: Path) -> list[str]:
    chance = random.Random(1)
    subjects = [words for line in git(root, "log", "--format=%s").splitlines() if len(words := line.split()) >= 6]
    chosen = chance.sample(subjects, QUESTIONS + WARM_UP)
    # Without the first word and one other, as if half remembered.
    return [
        chance.choice(FORMS).format(" ".join(word for at, word in enumerate(words) if at not in (0, len(words) // 2)))
        for words in chosen
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    root = parser.parse_args().clone.resolve()
    asked = questions(root)
    words = [max(re.findall("[a-z]+", question), key=len) for question in asked[:15]]
    grep = statistics.median(seconds("git", "-C", str(root), "log", "-i", f"--grep={word}") for word in words)
    client = Client([*RAISON, "lsp"], root)

    def ask(question: str) -> tuple[float, dict[str, object]]:
        command = {"command": "raison.ask", "arguments": [{"uri": root.as_uri(), "question": question}]}
        return timed(client.request, "workspace/executeCommand", command)

    for question in asked[:WARM_UP]:
        limits = ask(question)[1]["limits"]
    client.wait_until_ready()
    first, again = zip(*((ask(question)[0], ask(question)[0]) for question in asked[WARM_UP:]), strict=True)
    client.close()
    print(f"git log -i --grep, median  {grep * 1000:6.0f} ms")
    for name, times in (("distinct", first), ("repeated", again)):
        median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(f"ask, {name}: median {median * 1000:.0f} ms, p95 {slow * 1000:.0f} ms = {slow / grep:.2f} of git's")
    print(f"limits: {limits}")


if __name__ == "__main__":
    main()
