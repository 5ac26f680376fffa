"""What the death model learns from: the synthetic examples, variations of them, and negatives from open data.

A row is a masked text and the readings that are right for it. Open data says only that its subject has not died,
so several readings are right for it.
"""

import random
import re
import zlib
from pathlib import Path

import corpora
import polars as pl

from peerpulse.deaths.passages import OTHERS, SUBJECT

Row = tuple[str, tuple[str, ...]]

NO_DEATH = ("another", "ill", "figurative", "ordinary")
_DEATH_WORDS = r"(?i)\b(?:die[ds]?|dying|dead|deaths?|passed|passing|funeral|kill\w*|suicide|lost|loss|grie\w+|gone)\b"
# With one of these, a comment that names somebody may well be mourning them.
_MOURNING = r"(?i)\b(?:r\.?i\.?p|rest in|miss\w*|condolence\w*|heaven|late|murder\w*|alive|memory|grave|sorry for)\b"

_BEFORE_NAME = (
    "Dr|Dr.|Mr.|Mrs|Ms.|Senator|Sen.|Rep.|Congressman|Congresswoman|Chairman|Judge|Justice|General|Gen.|Secretary|Leader"
    "|Speaker|President|Governor|Professor|Sir|Rev.|Bishop|Coach|Captain|Nurse|our own|dear|Mary|Peter|Aisha|Tom|Helen"
    "|Luis|Grace|David|Senator Paul|Rep. Ann|Dr Omar|former Mayor Bill|Congressman James|Mrs. Ruth"
)
_KIN = (
    "mum|mom|mother|dad|father|husband|wife|partner|son|daughter|brother|sister|nan|grandma|grandfather|aunt|uncle"
    "|cousin|niece|best friend|friend|neighbour|colleague|fiancé|girlfriend|boyfriend|baby|dog|cat|father-in-law"
    "|little brother|elderly mother|beloved wife|lovely dad|old teacher|mentor|stepmum|grandson"
)
_BYSTANDER = (
    "@s {}|@s did you see? {}|{} Thanks for telling us @s.|{} cc @s|RT @s: {}|{} via @s|From @s: {}|{} Hugs to you @s."
    "|{} Thinking of @s, who was so close.|{} @s has the details.|@s writes: {}|{} How are you doing, @s?"
    "|I'm so sorry @s. {}|{} I agree with every word @s said.|{} Now @s must do the right thing."
)


def examples() -> pl.DataFrame:
    """`text`, `reading` and `held_back`, which is true for the tenth that is kept for calibration."""
    rows = [
        (line, path.stem.partition("-")[0], zlib.crc32(line.encode()) % 10 == 0)
        for path in sorted(Path(__file__).with_name("examples").glob("*.txt"))
        for line in path.read_text(encoding="utf-8").splitlines()
    ]
    return pl.DataFrame(rows, ["text", "reading", "held_back"], orient="row")


def masked(text: str) -> str:
    return re.sub(r"@([so])\b", lambda mark: SUBJECT if mark[1] == "s" else OTHERS, text)


class OpenData:
    """Real sentences that tell of no subject's death. `grim` ones use its vocabulary all the same."""

    def __init__(self, data: Path, split: str = "train") -> None:
        sources = [corpora.goemotions(data, split)]
        if split == "train":
            sources += [corpora.offmychest(data), corpora.nhs(data), corpora.psytar(data)]
        texts = pl.concat([each["text"] for each in sources])
        texts = texts.filter((texts.str.len_chars() < 180) & ~texts.str.contains(_MOURNING))
        has_name, grim = texts.str.contains("[NAME]", literal=True), texts.str.contains(_DEATH_WORDS)
        self.named = texts.filter(has_name & ~grim).to_list()
        self.grim = texts.filter(~has_name & grim).to_list()
        self.plain = texts.filter(~has_name & ~grim).to_list()

    def negatives(self, count: int, rng: random.Random) -> list[Row]:
        rows: list[Row] = []
        for _ in range(count):
            if (draw := rng.random()) < 0.4:
                text = rng.choice(self.named).replace("[NAME]", "@s", 1).replace("[NAME]", "@o")
            else:
                frame = rng.choice(["@s {}", "@s {}", "{} @s", "RT @s: {}", "Thanks @s. {}", "{}"])
                text = frame.format(rng.choice(self.grim if draw < 0.6 else self.plain))
            rows.append((text, NO_DEATH if 0.4 <= draw < 0.6 else ("ordinary",)))
        return rows


def one_pass(written: pl.DataFrame, open_data: OpenData, negatives: int, rng: random.Random) -> list[Row]:
    """Every example once, freshly varied; some deaths again as somebody else's; and open negatives."""
    rows: list[Row] = []
    alike = dict(written.filter(pl.col("text").str.contains("@s")).group_by("reading").agg("text").rows())
    for text, reading in written.select("text", "reading").rows():
        # Real posts run longer than the examples do.
        joined = "@s" in text and rng.random() < 0.1
        rows.append((f"{text} {rng.choice(alike[reading])}" if joined else text, (reading,)))
        if reading in ("died", "remembered") and "@s" in text and rng.random() < 0.3:
            rows.append((_of_another(text, rng), ("another",)))
    rows += open_data.negatives(negatives, rng)
    return [(masked(_varied(text, open_data, rng)), readings) for text, readings in rows]


def _of_another(text: str, rng: random.Random) -> str:
    """The same words about a relative or a third person, so that only the grammar tells the two apart."""
    if text.count("@s") == 1 and "@s's" not in text and rng.random() < 0.55:
        return text.replace("@s", f"@s's {_one_of(_KIN, rng)}")
    third = rng.choice(["@o", "@o", "Margaret", "Steve", "Dr Patel", f"my {_one_of(_KIN, rng)}"])
    return _one_of(_BYSTANDER, rng).format(text.replace("@s", third))


def _varied(text: str, open_data: OpenData, rng: random.Random) -> str:
    if rng.random() < 0.2 and not text.startswith("RT"):
        text = text.replace("@s", f"{_one_of(_BEFORE_NAME, rng)} @s", 1)
    if rng.random() < 0.12:
        aside = rng.choice(open_data.plain)
        text = rng.choice([f"{aside} {text}", f"{text} {aside}"])
    if rng.random() < 0.1:
        text = re.sub(r"[.,!](?=\s|$)", "", text)
    if rng.random() < 0.08:
        text += " https://example.org/a"
    return f"RT @o: {text}" if rng.random() < 0.04 else text


def _one_of(choices: str, rng: random.Random) -> str:
    return rng.choice(choices.split("|"))
