import re

import pytest

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    text, names = page.read_text(), {}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)
    links = re.findall(r"\]\(([^)#:]+)[#)]", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
