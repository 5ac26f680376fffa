import random

import pytest

SUBJECTS = {
    "money": ["insurance", "bill", "price", "copay", "refund", "payment"],
    "food": ["bread", "rice", "salad", "pasta", "breakfast", "fruit"],
    "sleep": ["insomnia", "nap", "bedtime", "snoring", "pillow", "dream"],
}
FRAMES = ["{} and {} again", "any tips on {} or {}", "my {}, then {}", "about {} with {}", "{} after {} today"]


@pytest.fixture(scope="session")
def made_up():
    """Short texts on three subjects, with their codes. With `multiple` the two words may be of different subjects."""

    def make(count, seed=0, multiple=False):
        draw, texts, labels = random.Random(seed), [], []
        for number in range(count):
            codes = draw.choices(list(SUBJECTS), k=2) if multiple else [list(SUBJECTS)[number % 3]] * 2
            texts.append(draw.choice(FRAMES).format(*(draw.choice(SUBJECTS[code]) for code in codes)))
            labels.append(sorted(set(codes)) if multiple else codes[0])
        return texts, labels

    return make
