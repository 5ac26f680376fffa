import openpyxl
import pytest

import peerpulse as pp
from peerpulse.coding.codebook import Codebook

CODES = {"diet": "Food", "treatment": "Drugs", "treatment > insulin": "", "cost": "Money"}


@pytest.fixture
def forum(tmp_path, posts_file):
    """A study of 120 posts with the single-choice codebook `needs`. Each text holds its number."""
    numbers = range(120)
    study = pp.Study(tmp_path / "forum")
    study.import_files(
        posts_file(
            id=[f"p{n}" for n in numbers],
            author=[f"member{n % 40}" for n in numbers],
            time=[f"2024-{n // 20 + 1:02}-{n % 20 + 1:02}" for n in numbers],
            forum=["small" if n % 6 == 0 else "large" for n in numbers],
            text=[f"This is post {n} of many. It has a second sentence." for n in numbers],
        )
    )
    study.add_codebook(Codebook("needs", CODES))
    return study


@pytest.fixture
def fill():
    """Fill in a sheet as a coder would. `answer` gets a row's cells and returns one code, several or None."""

    def write(path, answer):
        book = openpyxl.load_workbook(path)
        head, *rows = book["Coding"].iter_rows()
        names = [cell.value for cell in head]
        seen = [{name: cell.value for name, cell in zip(names, row, strict=True)} for row in rows]
        for row, cells in zip(rows, seen, strict=True):
            codes = answer(cells)
            for place, code in enumerate(codes if isinstance(codes, list) else [codes], names.index("code")):
                row[place].value = code
        book.save(path)
        return seen

    return write
