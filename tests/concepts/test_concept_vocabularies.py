import pytest

from peerpulse.errors import PeerpulseError
from peerpulse.text.concepts.finding import find_concepts

OBO = """format-version: 1.2

[Term]
id: MONDO:1
name: glimmer fever ! a comment
synonym: "the \\"glims\\"" EXACT []
synonym: "shimmer" RELATED []

[Term]
id: MONDO:2
name: old fever
is_obsolete: true

[Typedef]
id: part_of
name: part of
"""


def rows(text, vocabulary, *columns):
    return find_concepts([text], vocabulary).select(columns or ("text", "concept", "kind")).rows()


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8"), (";", "cp1252"), ("\t", "utf-16")])
def test_a_csv_is_read_as_spreadsheets_save_it(tmp_path, separator, encoding):
    table = "Our terms\r\nTerm,Concept,Kind\r\nred devil,doxorubicin,Drug\r\n,,\r\nMénière attack,,symptom\r\n"
    (tmp_path / "terms.csv").write_bytes(table.replace(",", separator).encode(encoding))
    assert rows("The Red Devil, meniere attacks, nausea", tmp_path / "terms.csv") == [
        ("Red Devil", "doxorubicin", "drug"),
        ("meniere attacks", "Ménière attack", "symptom"),
    ]


def test_the_earlier_vocabulary_wins_and_edits_are_noticed(tmp_path):
    path = tmp_path / "terms.csv"
    for concept in ("first", "other"):
        path.write_text(f"term,concept,kind\nOzempic,{concept},drug\n")
        assert rows("ozempic nausea", [path, "default"], "concept") == [(concept,), ("nausea",)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,type\nx,drug\n", "no header with the columns term and kind"),
        ("term,kind\n", "no term that can be matched"),
        ("term,kind\nzap,symptom\nfoo,pill\n", "line 3: 'foo' has the kind 'pill'"),
        ("term,kind\n,drug\n", "line 2: '' has no word"),
        ("term,kind\nand,drug\n", "line 2: 'and' is too common"),
        ("term,kind\npain, chest,symptom\n", "line 2 has more cells"),
        ('term,kind\n"zap,symptom\n', "line 2: .* Check the quotes"),
        ("term,concept,kind\nzap,a,drug\nZap,b,drug\n", "line 3: 'Zap' already names another concept"),
    ],
)
def test_a_faulty_csv_is_refused_by_line(tmp_path, content, message):
    (tmp_path / "terms.csv").write_text(content)
    with pytest.raises(PeerpulseError, match=message):
        find_concepts(["zap"], tmp_path / "terms.csv")


def test_obo_gives_current_terms_and_exact_synonyms(tmp_path):
    (tmp_path / "mondo.obo").write_text(OBO)
    found = rows("glims, shimmer, old fever, part of", tmp_path / "mondo.obo", "concept", "kind", "code")
    assert found == [("glimmer fever", "condition", "MONDO:1")]


def test_umls_gives_english_unsuppressed_terms_with_their_types(tmp_path):
    atoms = [
        ("C1", "ENG", "S", "Sonata", "N"),
        ("C1", "ENG", "P", "Zaleplon", "N"),
        ("C2", "ENG", "P", "Wobbles", "N"),
        ("C2", "ENG", "S", '"jelly" legs', "N"),
        ("C2", "FRE", "S", "flageolement", "N"),
        ("C2", "ENG", "S", "shakes", "O"),
        ("C3", "ENG", "P", "Knee", "N"),
    ]
    lines = [f"{c}|{lat}|{ts}|L|PF|S|Y|A||||X|PT|1|{text}|0|{hidden}||\n" for c, lat, ts, text, hidden in atoms]
    (tmp_path / "MRCONSO.RRF").write_text("".join(lines))
    with pytest.raises(PeerpulseError, match=r"MRSTY\.RRF does not exist"):
        find_concepts(["knee"], tmp_path)
    types = ["C1|T109|A|Organic Chemical", "C1|T121|A|Pharmacologic Substance", "C2|T184|A|Sign or Symptom"]
    (tmp_path / "MRSTY.RRF").write_text("".join(f"{line}|AT||\n" for line in [*types, "C3|T023|A|Body Part"]))
    text = "A sonata. Sonata 5mg: jelly legs, flageolement, shakes, knee"
    assert rows(text, tmp_path / "MRCONSO.RRF", "concept", "kind", "semantic_type", "code") == [
        ("Zaleplon", "drug", "Pharmacologic Substance", "C1"),
        ("Wobbles", "symptom", "Sign or Symptom", "C2"),
        ("Knee", "other", "Body Part", "C3"),
    ]
