"""The manual's generated parts are current, and its links lead somewhere."""

import re

import support

PAGES = sorted([*support.ROOT.glob("*.md"), *support.ROOT.glob("docs/**/*.md")])
LINK = re.compile(r"\]\((?!https?:)([^ )]+)\)")


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_lists_of_rules_passes_and_faults_are_current():
    done = support.python(support.ROOT / "scripts" / "write-docs", "--check")
    assert (done.returncode, done.stderr) == (0, "")


def test_every_link_leads_to_a_file_and_a_heading():
    links = [(page, link) for page in PAGES for link in LINK.findall(prose(page))]
    broken = []
    for page, link in links:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.name}: {link}")
    assert links and not broken
