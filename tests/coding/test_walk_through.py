import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

import peerpulse as pp
from peerpulse.cli.main import app
from peerpulse.example.forum import forum

MANUAL = (Path(__file__).parents[2] / "docs/codebook.md").read_text(encoding="utf-8")


def true_code(text):
    if re.search("(?i)metformin|insulin|injection|ozempic|mounjaro", text):
        return "treatment"
    return "diet" if re.search("(?i)carb|dinner|rice|pasta", text) else "other"


@pytest.mark.filterwarnings("ignore::peerpulse.PeerpulseWarning")
def test_the_manuals_commands_lead_from_a_codebook_to_corrected_shares(fill, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forum(60).write_csv("posts.csv")
    Path("needs.csv").write_text("code\ntreatment\ndiet\nother\n")
    coders = {
        "ann": true_code,
        "bob": lambda text: "other" if len(text) % 8 == 0 else true_code(text),
        "ties-cy": true_code,
    }
    for line in MANUAL.split("```")[1].splitlines()[1:]:
        if line.startswith("peerpulse"):
            done = CliRunner().invoke(app, shlex.split(line.replace("1000", "150").replace("200", "120"))[1:])
            assert done.exit_code == 0, (line, done.output, done.exception)
        for name in [name for name in coders if Path(f"sheets/needs-{name}.xlsx").exists()]:
            answer = coders.pop(name)
            fill(f"sheets/needs-{name}.xlsx", lambda row, answer=answer: answer(row["text"] or ""))

    study = pp.Study("diabetes")
    truth = [true_code(text) for text in study.table("posts")["text"]]
    shares = study.prevalence()
    assert sorted(shares["label"]) == ["diet", "other", "treatment"]
    for label, low, high in shares.select("label", "low", "high").rows():
        assert low <= truth.count(label) / len(truth) <= high < low + 0.2
    report = Path("diabetes/report.html").read_text(encoding="utf-8")
    assert all(f'id="{section}"' in report for section in ("coder-agreement", "model-quality", "prevalence"))
