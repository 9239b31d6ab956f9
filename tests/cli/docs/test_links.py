"""Every link within the manual, and every page that other files name, leads somewhere."""

import re
import subprocess

import pytest
from machines import PROJECT

PAGES = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")])
SOURCES = ["bpf", "deploy", "packaging", "symbolizer", "tests", "user"]


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose_of(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors_of(target), f"{name}#{anchor}"


def test_the_pages_that_the_code_names_exist():
    grep = ["grep", "-rIhoE", r"docs/[a-z]+\.md", *SOURCES]
    named = set(subprocess.check_output(grep, cwd=PROJECT, text=True).split())
    assert "docs/format.md" in named
    assert not {name for name in named if not (PROJECT / name).exists()}


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\(docs/(\w+\.md)", (PROJECT / "README.md").read_text()))
    assert linked == {page.name for page in PROJECT.glob("docs/*.md")}
