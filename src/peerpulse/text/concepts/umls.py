"""Read the English terms of a user's own copy of the UMLS Metathesaurus."""

from pathlib import Path

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.text.concepts.drug_names import synonym_rule

LONGEST_TERM = 60  # characters; longer ones are catalogue entries that nobody writes in a post
_CONCEPT_FIELDS = "CUI LAT TS LUI STT SUI ISPREF AUI SAUI SCUI SDUI SAB TTY CODE STR SRL SUPPRESS CVF"
_TYPE_FIELDS = "CUI TUI STN STY ATUI CVF"
# In order of precedence, for a concept with several semantic types.
_TYPES = {
    "drug": "T121 T195 T200 T127",
    "symptom": "T184",
    "condition": "T047 T048 T191 T046 T037 T019 T020 T190",
    "procedure": "T061 T060 T059",
}


def read_umls(concepts: Path, types: Path) -> pl.DataFrame:
    """Unsuppressed English terms. A concept is known by its preferred name, with its CUI as the code."""
    kinds = {code: kind for kind, codes in _TYPES.items() for code in codes.split()}
    precedence = pl.col("TUI").replace_strict(list(kinds), range(len(kinds)), default=len(kinds))
    typed = (
        _scan(types, _TYPE_FIELDS)
        .sort(precedence, "TUI")
        .unique("CUI", keep="first")
        .select("CUI", kind=pl.col("TUI").replace_strict(kinds, default="other"), semantic_type="STY")
    )
    preferred = (pl.col("TS") == "P") & (pl.col("STT") == "PF") & (pl.col("ISPREF") == "Y")
    english = _scan(concepts, _CONCEPT_FIELDS).filter(pl.col("SUPPRESS") == "N", LAT="ENG")
    try:
        terms = english.select("CUI", term="STR", preferred=preferred).join(typed, on="CUI").collect(engine="streaming")
    except pl.exceptions.PolarsError as error:
        reason = str(error).splitlines()[0]
        raise PeerpulseError(f"{concepts.parent}: {reason}. Give the files as MetamorphoSys wrote them.") from error
    # Where concepts share a term, it goes to one of the four kinds, and then to the concept that prefers it.
    ordered = terms.sort(pl.col("kind") == "other", ~pl.col("preferred"), "CUI", "term")
    named = ordered.with_columns(concept=pl.col("term").first().over("CUI"))
    short = named.filter(pl.col("term").str.len_chars().is_between(2, LONGEST_TERM))
    return short.select(
        "term",
        "concept",
        "kind",
        "semantic_type",
        code="CUI",
        rule=synonym_rule(),
        correctable=pl.col("kind") != "other",
    )


def _scan(path: Path, fields: str) -> pl.LazyFrame:
    names = [*fields.split(), "end"]  # every line ends with a bar
    with path.open("rb") as file:
        if (bars := file.readline(100_000).count(b"|")) != len(names) - 1:
            raise PeerpulseError(
                f"{path}, line 1 has {bars} fields, not {len(names) - 1}. Give the file in Rich Release Format."
            )
    schema = dict.fromkeys(names, pl.String)
    return pl.scan_csv(path, separator="|", has_header=False, quote_char=None, schema=schema, glob=False)
