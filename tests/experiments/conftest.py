import random

import polars as pl
import pytest

WORDS = {
    "positive": ["happy", "wonderful", "grateful", "metformin", "insulin", "hopeful"],
    "negative": ["awful", "terrible", "scared", "nausea", "headache", "hated"],
    "neutral": ["table", "monday", "street", "biopsy", "surgery", "window"],
}
FRAMES = {
    "positive": ["I will be {} and {} with {}", "we will see {} {} or {}"],
    "negative": ["I was not {} and {} with {}", "it was never {} {} or {}"],
    "neutral": ["Take the {} and {} with {}", "Ask about {} {} or {}"],
}


@pytest.fixture(scope="session")
def synthetic():
    """Items whose label shows in their words, grammar, concepts, factuality and place in a thread alike."""

    def make(count=90, unlabelled=0, seed=0):
        draw, rows = random.Random(seed), []
        for number in range(count + unlabelled):
            label = list(WORDS)[place := number % 3]
            words = WORDS[label]
            text = draw.choice(FRAMES[label]).format(*draw.sample(words[:3], 2), draw.choice(words[3:5]))
            rows.append(
                {
                    "post_id": f"p{number}",
                    "text": f"{text} {draw.choice(words)} n{number}",
                    "label": label if number < count else None,
                    "author": f"writer{number // 3}",
                    "thread_id": f"t{number // 3}",
                    "post_position": place,
                    "replies": 2 - place,
                    "factuality": ["opinion", "experience", "fact"][place],
                    "community": ["north", "south"][number // 3 % 2],
                }
            )
        return pl.DataFrame(rows, infer_schema_length=None)

    return make


@pytest.fixture(scope="session")
def run():
    """Run a design of one run on items, with no files. Returns its results."""
    from peerpulse.experiments.bench import Bench
    from peerpulse.experiments.design import Design
    from peerpulse.experiments.results import Results
    from peerpulse.experiments.running import run_trial

    def results(items, design=None, **one_run):
        plan, bench = Design.read({"protocol": {"folds": 2}, "runs": [one_run]} | (design or {})), Bench(items)
        return Results(plan, bench, {e.trial.key: run_trial(bench, e.trial) for e in plan.entries()}, {})

    return results


@pytest.fixture(scope="session")
def vectors_file(tmp_path_factory):
    """GloVe's format, in which each word points along its label's axis."""
    path = tmp_path_factory.mktemp("vectors") / "glove.txt"
    lines = [
        f"{w} {' '.join(str(int(i == n)) for i in range(3))} 0.{k}"
        for n, ws in enumerate(WORDS.values())
        for k, w in enumerate(ws)
    ]
    path.write_text("\n".join(lines) + "\n")
    return path
