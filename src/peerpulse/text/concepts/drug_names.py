"""Join the name lists of drug-named-entity-recognition, so that a brand and its generic are one concept."""

import re
from collections import defaultdict

import polars as pl

from peerpulse.text.concepts.english import english_words
from peerpulse.text.concepts.vocabulary import AS_DRUG
from peerpulse.text.concepts.wordings import listed
from peerpulse.text.wordlists import library_file

_SOURCES = ("wikipedia", "medlineplus", "mesh", "nhs")  # in order of trust as to what a brand contains
_NAME = re.compile(r"[a-z][a-z0-9' -]{3,40}")
_FORM = re.compile(
    r" \(.*| (?:injection|oral|nasal|transdermal|ophthalmic|otic|topical|vaginal|rectal|buccal|sublingual|inhalation"
    r"|implant|patch|spray|for|eye|skin|cream|gel|tablets|inhalers?|extended-release|hydrochloride)\b.*"
)
# Sugars, sweeteners and enzymes, which DrugBank lists beside medicines.
_FOODSTUFF = re.compile(r"(?:ose|itol|dextrin|ase|ame)$")
_MOST_INGREDIENTS = 3


def drug_terms() -> pl.DataFrame:
    """Rows of `term`, `concept`, `kind`, `code` (DrugBank's), `rule` and `correctable`."""
    bank = _table("drugbank vocabulary.csv")
    codes = {name: code for code, name, _ in bank}
    generic = {other: name for _, name, others in bank for other in others} | {name: name for name in codes}
    brands: dict[str, str] = {}
    medicines: dict[str, str] = {}
    for source in _SOURCES:
        holders = defaultdict(set)
        for _, title, others in _table(f"drugs_dictionary_{source}.csv"):
            name = _FORM.sub("", title)
            concept = generic.get(name, name)
            if _NAME.fullmatch(name) and (name in generic or not _all_english(name)):
                medicines |= {name: concept, concept: concept}
                for other in others:
                    holders[other].add(concept)
        brands = {brand: _contents(brand, concepts) for brand, concepts in holders.items()} | brands
    known = set(medicines.values())
    synonyms = {name: concept for name, concept in generic.items() if concept in known}
    rare = {name: name for name in codes if name.isalpha() and len(name) > 6 and not _FOODSTUFF.search(name)}
    names = {name: concept for name, concept in (rare | synonyms).items() if not _all_english(name)}
    names = {brand: concept for brand, concept in brands.items() if " " not in brand or not _all_english(brand)} | names
    excluded = set(listed("drugs", "not_drugs"))
    rows = [
        (name, concept, codes.get(concept), name in medicines or name in brands, name not in medicines)
        for name, concept in sorted((names | medicines).items())
        if _NAME.fullmatch(name) and name not in excluded and concept not in excluded
    ]
    terms = pl.DataFrame(rows, ["term", "concept", "code", "correctable", "brand"], orient="row")
    return terms.with_columns(kind=pl.lit("drug"), rule=everyday_rule(pl.col("term"), pl.col("brand"))).drop("brand")


def everyday_rule(term: pl.Expr, brand: pl.Expr) -> pl.Expr:
    """`AS_DRUG` for a name that has an everyday sense, else null. A generic in a dictionary is there as a drug."""
    name = term.str.to_lowercase()
    named = name.str.replace_all(" ", "_").is_in(listed("drugs", "everyday"))
    return pl.when(named | (brand & name.is_in(list(english_words())))).then(pl.lit(AS_DRUG))


def synonym_rule() -> pl.Expr:
    """`everyday_rule` for an ontology, where only a drug's preferred name is taken to be generic."""
    brand = pl.col("term").str.to_lowercase() != pl.col("concept").str.to_lowercase()
    return pl.when(pl.col("kind") == "drug").then(everyday_rule(pl.col("term"), brand))


def _contents(brand: str, concepts: set[str]) -> str:
    """A list names a combined product under each ingredient, and a range of products under each of them."""
    single = sorted(concept for concept in concepts if " and " not in concept) or sorted(concepts)[:1]
    return " and ".join(single) if len(single) <= _MOST_INGREDIENTS else brand


def _all_english(name: str) -> bool:
    return all(word in english_words() or len(word) < 3 for word in re.findall("[a-z]+", name))


def _table(name: str) -> list[tuple[str, str, list[str]]]:
    table = pl.read_csv(library_file("drug_named_entity_recognition", name), infer_schema=False)
    others = pl.col("Synonyms").fill_null("").str.to_lowercase().str.split("|")
    trimmed = others.list.eval(pl.element().str.strip_chars())
    return table.select(pl.first(), pl.col("Common name").str.to_lowercase().str.strip_chars(), trimmed).rows()
