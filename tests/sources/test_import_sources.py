import gzip
import json
import re
import zipfile
from dataclasses import replace

import polars as pl
import pytest
from platform_samples import FILES, FIRST, activity, comment, lines, status, submission, utterance, v1, v2, v2_page

import peerpulse as pp
from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.pipeline import importing, intake
from peerpulse.sources import limits, reader
from peerpulse.sources.pages import PageReader
from peerpulse.sources.table import Note

pytestmark = pytest.mark.filterwarnings("ignore::peerpulse.errors.PeerpulseWarning")


@pytest.fixture
def new(tmp_path):
    return pp.Study(tmp_path / "study")


@pytest.fixture
def folder(tmp_path):
    """Writes files, by name, into one folder or one zip."""

    def write(files, zipped=False):
        if zipped:
            with zipfile.ZipFile(tmp_path / "export.zip", "a", zipfile.ZIP_DEFLATED) as archive:
                for name, content in files.items():
                    archive.writestr(name, content)
            return tmp_path / "export.zip"
        for name, content in files.items():
            (path := tmp_path / "export" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "export"

    return write


def everything_in(study):
    tables = [pl.read_parquet(path).write_ndjson() for path in study.path.rglob("*.parquet")]
    return " ".join([*tables, (study.path / "catalogue.sqlite").read_bytes().decode("latin-1")]).lower()


@pytest.mark.parametrize("name", FILES)
def test_no_account_survives_and_a_mention_has_its_authors_pseudonym(new, folder, name):
    new.import_files(folder({"quill.json": FILES[name]}))
    assert not re.findall("quill|marlow|did:", everything_in(new))
    first, reply = new.table("posts").iter_rows(named=True)
    assert re.search(f"(@|u/){first['author']}", reply["text"])
    assert reply["parent_id"] == first["id"]


def test_escaped_names_profile_subreddits_and_own_sites_are_hidden_but_doses_are_not(new, folder):
    text = r"20 u/day, says u/quill\_1 at https://quill_1.example.org/blog and https://example.org/study"
    broken = '{"author": "quill_1", \n'
    dump = lines(comment(text=text, author="quill_1", subreddit="u_quill_1"), comment("g", "Yes")) + broken
    new.import_files(folder({"quill_1.jsonl": dump}))
    post = new.table("posts").row(0, named=True)
    assert post["text"].startswith(f"20 u/day, says u/{post['author']} at profile_")
    assert (post["community"], post["links"]) == (f"u/{post['author']}", ["https://example.org/study"])
    assert "quill" not in everything_in(new)


def test_a_platforms_flags_mark_bots_and_moderators(new, folder):
    bot = status()
    bot["account"]["bot"] = True
    new.import_files(
        folder({"a.json": json.dumps([bot]), "b.json": lines(comment(distinguished="moderator"), submission())})
    )
    assert new.table("posts")["author_role"].to_list() == ["bot", "moderator", "member"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (v1(text="As first written"), v2_page(v2(text="Cut…", author="9"))),
        (submission(), utterance("abc", "Day one", "quill", subreddit="diabetes")),
        (json.loads(FILES["Bluesky API"])["feed"][1], json.loads(FILES["Bluesky Jetstream"])[1]),
        (status(), activity()),
        (status("112418369999999999"), activity()),  # another server's copy
    ],
)
def test_one_post_in_two_formats_is_kept_once(new, folder, one, other):
    path = folder({"a.json": json.dumps(one), "b.json": json.dumps(other)})
    assert [(each.added, each.repeats) for each in new.import_files(path / "a.json", path / "b.json")] == [
        (1, 0),
        (0, 1),
    ]
    assert len(pp.read(path)) == 1


@pytest.mark.parametrize("zipped", [False, True])
def test_a_grown_folder_costs_only_its_new_files(new, folder, zipped, monkeypatch):
    others = {"photo.jpg": b"\xff\xd8", "README.txt": "Read me first", "settings.json": '{"size": 3}', ".hidden": "x"}
    path = folder(
        {"a/1.csv": "id,text\n1,One\n", "a/2.jsonl.gz": gzip.compress(FILES["Reddit"].encode())} | others, zipped
    )
    (first,) = new.import_files(path)
    assert (first.added, first.format, first.notes) == (3, "CSV, Reddit", {Note.NOT_POSTS: 3})

    opened, source = [], reader.Source
    monkeypatch.setattr(reader, "Source", lambda file, options: opened.append(file.name) or source(file, options))
    (second,) = new.import_files(folder({"b.csv": "id,text\n1,Another forum\n"}, zipped))
    assert (opened, second.added, second.repeats, second.complete) == (["b.csv"], 4, 0, True)
    assert new.import_files(path) == [second]
    assert pp.read(path)["id"].to_list() == new.table("posts")["id"].to_list()


def test_a_damaged_file_stops_a_folder_which_then_resumes(new, folder):
    path = folder({"1.json": FILES["Reddit"], "2.json": FILES["Mastodon"][:-40]})
    with pytest.raises(PeerpulseError, match=r"2\.json: the file is truncated"):
        new.import_files(path)
    assert [(each.added, each.complete) for each in importing.imports(new.folder)] == [(2, False)]
    (result,) = new.import_files(folder({"2.json": FILES["Mastodon"]}))
    assert (result.added, result.repeats, result.complete) == (4, 0, True)


def test_a_large_file_is_hashed_once(new, folder, monkeypatch):
    monkeypatch.setattr(importing, "_STAMPED_BYTES", 10)
    path = folder({"dump.json": FILES["Reddit"]})
    first = new.import_files(path)
    monkeypatch.delattr(importing.hashlib, "file_digest")
    assert new.import_files(path) == first


def test_an_x_archive_gives_its_owners_posts_in_full_and_nothing_else(folder):
    def script(name, *items):
        return f"window.YTD.{name}.part0 = {json.dumps(items, indent=1)}"

    tweet = {k: v for k, v in v1(text="The whole of a long…").items() if k != "user"}
    note = {"createdAt": "2024-03-04T10:20:30.000Z", "core": {"text": "The whole of a long post"}}
    files = {
        "data/manifest.js": "window.__THAR_CONFIG = {}",
        "data/account.js": script("account", {"account": {"username": "quill"}}),
        "data/tweets.js": script("tweets", {"tweet": tweet}),
        "data/note-tweet.js": script("note_tweet", {"noteTweet": note}),
        "data/deleted-tweets.js": script("deleted_tweets", {"tweet": v1("5")}),
        "assets/words.txt": "Some words for the viewer",
    }
    posts = pp.read(folder(files, zipped=True))
    assert posts.select("id", "author", "text").rows() == [(f"x:{FIRST}", "quill", "The whole of a long post")]
    with pytest.raises(PeerpulseError, match=r"data/tweets\.js"):
        pp.read(folder(files) / "data/deleted-tweets.js")


def test_a_convokit_corpus_takes_titles_from_its_conversations(folder):
    files = {"utterances.jsonl": lines(utterance("abc", "", "quill"), utterance("d", "Yes", "marlow", "abc"))}
    files |= {"conversations.json": '{"abc": {"meta": {"title": "Anyone?"}}}', "index.json": "{}"}
    assert pp.read(folder(files))["text"].to_list() == ["Anyone?", "Yes"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": "word " * 100_000}, "times its size"),
        ({"a.txt.gz": gzip.compress(b"word " * 1_000_000)}, "times its size"),
        (dict.fromkeys("abcd", "x"), "over 3 files"),
        ({"a.png": "x"}, "none of its 1 files holds posts"),
    ],
)
def test_bombs_and_zips_without_posts_are_refused(folder, monkeypatch, files, message):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100_000)
    monkeypatch.setattr(limits, "FILES", 3)
    with pytest.raises(PeerpulseError, match=message):
        pp.read(folder(files, zipped=True))


def test_a_zip_damaged_anywhere_gives_its_posts_or_a_clean_error(folder):
    path = folder({"a.csv": "text\nOne post\n"}, zipped=True)
    whole, refused = path.read_bytes(), 0
    for place in range(4, len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        try:
            assert pp.read(path)["text"].to_list() == ["One post"]
        except PeerpulseError:
            refused += 1
    assert refused > 20


def test_a_stream_keeps_what_came_before_a_failure_and_goes_on(new, monkeypatch):
    def pages(*numbers):
        for number in numbers:
            yield replace(PageReader().read(v2_page(v2(str(10 // number)))), bookmark={"next": number + 1})

    monkeypatch.setattr(intake, "_UNIT_ROWS", 2)
    with pytest.raises(ZeroDivisionError):
        importing.import_stream(new.folder, "search", pages(1, 2, 3, 0), new.progress)
    so_far = importing.stream_so_far(new.folder, "search")
    assert (so_far.added, so_far.complete, so_far.bookmark) == (3, False, {"next": 4})
    result = importing.import_stream(new.folder, "search", pages(3, 4), new.progress)
    assert (result.added, result.repeats, result.complete, result.format) == (4, 1, True, "X API v2")
    assert "quill" not in everything_in(new)


@pytest.mark.parametrize(
    ("keyword", "found", "missed"),
    [
        ("autism", ["Autistic kids", "autism's signs", "#ActuallyAutistic"], ["automatic", "nautism"]),
        ("adhd", ["ADHDers unite", "#adhdlife"], ["adhesive"]),
        ("asperger", ["Asperger’s", "aspergers"], ["aspergillus"]),
        ("aspie", ["two aspies"], ["aspirin"]),
        ("diabetes", ["a diabetic"], ["diabolic"]),
        ("pain", ["painful", "pains"], ["painting", "Spain"]),
        ("MS", ["my MS"], ["symptoms", "mss"]),
        ("blood sugars", ["blood  sugar"], ["blood"]),
    ],
)
def test_a_keyword_finds_its_derivatives(posts_file, keyword, found, missed):
    assert pp.read(posts_file(text=found + missed), keywords=keyword)["text"].to_list() == found


def test_a_language_label_decides_and_english_is_told_without_one(posts_file):
    spanish = "Hoy me siento mucho mejor con la nueva insulina"
    path = posts_file(text=["Mejor", "Better", "I feel better", spanish], lang=["es", "en-GB", None, None])
    assert pp.read(path, languages="en")["text"].to_list() == ["Better", "I feel better"]
    assert pp.read(path, languages=["es"])["text"].to_list() == ["Mejor"]
    with pytest.warns(PeerpulseWarning, match="have no community"):
        assert pp.read(path, communities="diabetes").is_empty()
    with pytest.raises(PeerpulseError, match="'english' is not a language code"):
        pp.read(path, languages="English")


def test_import_filters_are_counted_in_the_report_and_what_fails_them_is_not_stored(new, folder, command):
    wanted = [comment(f"a{n}", "My autistic son slept well.", author=f"member{n}") for n in range(6)]
    others = [comment("b", "Autism zebra", subreddit="cats"), comment("c", "Autism zebra", created_utc=1609547630)]
    path = folder({"dump": lines(*wanted, *others, comment("d", "zebra"), comment("e", "[removed]"))}) / "dump"
    filters = ["--import-keyword", "autism", "--import-community", "r/Diabetes", "--import-since", "2024"]
    command("run", path, "--study", new.path, "--fast", *filters)
    (result,) = importing.imports(new.folder)
    assert (result.added, result.rejected) == (6, {"deleted or removed": 1})
    assert result.filtered == {"community": 1, "since": 1, "keywords": 1}
    assert "zebra" not in everything_in(new)
    report = (new.path / "report.html").read_text(encoding="utf-8")
    assert "outside the import filter “keywords”" in report
    assert "date from 2024-01-01 or later; and mention “autism”, derivatives" in report

    assert new.import_files(path) == [result]
    assert new.import_files(path, keywords="zebra")[0].added == len(new.table("posts")) == 3
