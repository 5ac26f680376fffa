"""Synthetic dated corpora, written from topics that are in use on chosen days."""

from datetime import UTC, datetime, timedelta
from itertools import product

import numpy as np

START = datetime(2024, 1, 1, tzinfo=UTC)
SYLLABLES = ["".join(pair) for pair in product("bdfgkmpvz", "aou")]
WORDS = np.random.default_rng(0).permutation(["".join(parts) for parts in product(SYLLABLES, repeat=3)])[:600]


def theme(number):
    """A distribution over thirty words of its own."""
    weights = np.zeros(len(WORDS))
    weights[30 * number : 30 * number + 30] = 1 / np.arange(3, 33)
    return weights / weights.sum()


def words_of(*numbers):
    return {word for number in numbers for word in WORDS[theme(number) > 0]}


def day(number):
    return START + timedelta(days=number)


def write(topics, days, per_day=30, length=40, seed=0):
    """Texts and times. `topics` are (distribution, days in use), and each text is about one of them."""
    rng, texts, times = np.random.default_rng(seed), [], []
    for number in days:
        alive = [topic for topic, used in topics if number in used]
        for _ in range(per_day):
            texts.append(" ".join(rng.choice(WORDS, length, p=alive[rng.integers(len(alive))])))
            times.append(day(number + rng.random()))
    return texts, times


def steady(count, days):
    return [(theme(number), days) for number in range(count)]
