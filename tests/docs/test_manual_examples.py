"""Every example of the manual and of the docstrings is run, unless `manual.CANNOT_RUN` says why not."""

import doctest
import importlib
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from following import COMMAND_LINE, find_command, options, parse, run_command, run_python
from furniture import fill_in_sheets, true_code
from manual import CODE, PAGES, ROOT, SHELL, Block, blocks, prose

import peerpulse as pp

pytestmark = pytest.mark.filterwarnings("ignore::peerpulse.PeerpulseWarning")
BLOCKS = [block for page in PAGES for block in blocks(page)]
DOCUMENTED = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
    for path in sorted(ROOT.glob("src/**/*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


def runnable(page):
    return [block for block in blocks(page) if block.language in CODE and not block.why_not_run]


def readers_data():
    """The variables that an example may take the reader to have."""
    posts, coded = pp.read("posts.csv"), pp.read("labels.csv")
    columns = {"texts": "text", "times": "time", "authors": "author", "thread_ids": "thread_id"}
    names = {name: posts[column].to_list() for name, column in columns.items()}
    names |= {f"new_{name}": names[name][-20:] for name in ("texts", "times")}
    labels, counts = [true_code(text) for text in posts["text"]], np.kron(np.eye(2, dtype=int), np.full((20, 5), 4))
    return names | {"posts": posts, "labels": labels, "more_texts": coded["text"], "counts": counts}


def shares_hold_the_truth():
    study = pp.Study("diabetes")
    truth = [true_code(text) for text in study.table("posts")["text"]]
    shares = study.prevalence().remove(label="treatment > insulin")
    assert sorted(shares["label"]) == ["diet", "other", "treatment"]
    for label, low, high in shares.select("label", "low", "high").rows():
        assert low <= truth.count(label) / len(truth) <= high < low + 0.2
    report = Path("diabetes/report.html").read_text(encoding="utf-8")
    assert all(f'id="{section}"' in report for section in ("coder-agreement", "model-quality", "prevalence"))


def posts_arrived():
    assert [len(pp.Study(name).table("posts")) for name in ("diabetes", "coeliac")] == [1, 3]


def pages_arrived():
    assert len(pp.Study("autism").table("pages"))


AFTERWARDS = {"codebook.md": shares_hold_the_truth, "collecting.md": posts_arrived, "links.md": pages_arrived}


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, sit_down):
    examples = runnable(page)
    texts, names = sit_down([block.text for block in examples]), readers_data()
    for block in (replace(block, text=text) for block, text in zip(examples, texts, strict=True)):
        print(block.place)
        if block.language not in SHELL:
            run_python(block.text, names)
            continue
        for line, shown in block.commands():
            run_command(line, shown)
            if re.search("code (sample|sheets|adjudicate)", line):
                fill_in_sheets()
    if page.name in AFTERWARDS:
        AFTERWARDS[page.name]()


@pytest.mark.parametrize(
    "block",
    [block for block in BLOCKS if block.language in CODE and block.why_not_run],
    ids=lambda block: f"{block.place} {block.why_not_run}",
)
def test_an_example_that_cannot_run_here_would_be_understood(block):
    parse(block)


def test_every_block_is_code_or_a_file_or_plain_text():
    assert [block.place for block in BLOCKS if block.language not in (*CODE, "text") and not block.file] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_options_in_running_text_exist(page):
    for span in re.findall(r"`([^`]+)`", prose(page)):
        words, command = shlex.split(span, posix=False) if re.match(r"peerpulse |--\w", span) else [], COMMAND_LINE
        if words[:1] == ["peerpulse"] and "..." not in words[:3]:
            command, words = find_command(words[1:])
        elif page.name == "cluster.md":  # which also names Dask's options
            continue
        assert {word for word in words if word.startswith("--")} <= options(command), span


@pytest.mark.parametrize("name", DOCUMENTED)
def test_a_modules_docstring_examples_run(name, sit_down):
    """Those marked +SKIP need the reader's files and variables, which are here; they show no result."""
    module = importlib.import_module(name)
    found = [test for test in doctest.DocTestFinder().find(module) if test.examples]
    sources = sit_down(["".join(example.source for example in test.examples) for test in found])
    assert found
    for test, source in zip(found, sources, strict=True):
        block, names = Block(test.name, "python", source), readers_data() | {"Study": pp.Study, "Cohort": pp.Cohort}
        if block.why_not_run:
            parse(block)
        elif any(example.options.get(doctest.SKIP) for example in test.examples):
            run_python(source, names | test.globs)
        else:
            assert not doctest.DocTestRunner().run(test).failed


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("sh", "peerpulse run posts.csv --study s --schedulr tls://host"),
        ("sh", "srun peerpulse analyse --study s"),
        ("sh", "peerpulse classify"),
        ("python", 'pp.Study("s").run("posts.csv").parent; pp.Study("s", sheduler="host")'),
        ("python", "pp.analyse(texts)"),
    ],
)
def test_a_wrong_example_is_caught_without_running_it(language, text):
    with pytest.raises(Exception, match=r"schedulr|analyse|sheduler|folder|study"):
        parse(Block("here", language, text))


def test_a_wrong_result_is_caught():
    with pytest.raises(AssertionError):
        run_python("sorted('ba')  # ['b', 'a']", {})
    with pytest.raises(AssertionError):
        run_command("peerpulse --version", ["peerpulse, the latest"])
