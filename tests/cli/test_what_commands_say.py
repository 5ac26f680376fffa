import re
import shlex

import polars as pl
import pytest
from typer.testing import CliRunner

import peerpulse as pp
from peerpulse.cli.main import app
from peerpulse.cli.terminal import show_table


def run(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), env={"COLUMNS": "200"})
    assert done.exit_code == 0, (done.output, done.exception)
    return done.output


def suggested(output):
    return shlex.split(re.findall(r": peerpulse (.*)", output)[-1])


@pytest.fixture
def labelled(posts_file, tmp_path, monkeypatch):
    """Sixty posts of one month and two stray ones, in a folder whose name needs quoting."""
    monkeypatch.chdir(tmp_path)
    study, numbers = pp.Study("Ann's study"), range(62)
    study.import_files(
        posts_file(
            id=[f"p{n}" for n in numbers],
            time=["2019-05-01", "2020-05-01", *["2024-03-01"] * 60],
            text=[f"{'Rice and bread' if n % 2 else 'My insulin dose'}, day {n}" for n in numbers],
            need=["diet" if n % 2 or n == 10 else "treatment" for n in numbers],
        )
    )
    return study


def test_each_step_suggests_a_next_that_can_be_pasted(labelled):
    said = run("code", "column", "need", "--random", "--study", labelled.path)
    trained = run(*suggested(said))
    assert re.search(r"p10 +diet +treatment .* My insulin dose, day 10", trained)
    assert "62 coded at random" in run(*suggested(run(*suggested(trained))))


@pytest.mark.filterwarnings("ignore:No model has classified")
def test_stray_periods_are_counted_and_kept_out_of_the_way(labelled):
    labelled.labels_from_column("need", random=True)
    said = run("prevalence", "--by", "year", "--study", labelled.path)
    assert "2024" in said and "2019" not in said and "Not shown: 2 group(s) of under 10 items" in said
    assert len(labelled.table("prevalence").filter(pl.col("group") == "2019")) == 2


def test_a_table_cannot_send_commands_to_the_terminal(capsys):
    show_table(["Group\x1b[2J"], [["diet\x1b]0;title\x07"]])
    assert not re.search("[\x1b\x07]", capsys.readouterr().out)


@pytest.mark.parametrize("words", [[], ["train"], ["code"], ["code", "sample"]])
def test_help_shows_no_python_type_beside_an_option(words):
    said = CliRunner().invoke(app, [*words, "--help"], env={"COLUMNS": "200"}).output
    assert "--help" in said and not re.search(r"--[\w-]+ +<\w+>", said)
