import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_all_that_the_main_job_needs(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    script = (
        "import sys, peerpulse as pp; from peerpulse.example.forum import forum;"
        "forum(6).write_csv('posts.csv'); pp.Study('study').run('posts.csv', fast=True);"
        "print(pp.__file__, 'torch' in sys.modules)"
    )
    variables = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=variables, text=True)
    assert said.strip() == f"{tmp_path / 'site' / 'peerpulse' / '__init__.py'} False"
    assert "Polarity by factuality" in (tmp_path / "study/report.html").read_text(encoding="utf-8")
