import re

import pytest
from manual import PAGES, ROOT, prose, read

LINKING = [*PAGES, *sorted(ROOT.glob("training/**/*.md"))]


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


@pytest.mark.parametrize("page", LINKING, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_to_a_file_and_a_heading(page):
    def is_broken(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return not target.exists() or (anchor and anchors(target).count(anchor) != 1)

    assert list(filter(is_broken, links(page))) == []


def test_the_readme_leads_to_every_page():
    reached = {link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in reached] == []


def test_the_source_cites_only_pages_that_exist():
    files = [path for folder in ("src", "benchmarks", "training") for path in ROOT.glob(f"{folder}/**/*.py")]
    cited = {name for path in files for name in re.findall(r"docs/[\w-]+\.md", read(path))}
    assert cited and [name for name in cited if not (ROOT / name).exists()] == []
