import re
from pathlib import Path
from unittest.mock import patch

import pytest

from adaicl_backend.settings import ProjectSettings, Settings
from adaicl_core.selection import STRATEGIES

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text(encoding="utf-8") for path in ROOT.glob("docs/*.md")}
PAGES |= {
    ROOT / name: (ROOT / name).read_text(encoding="utf-8") for name in ("README.md", "CHANGELOG.md")
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (page.parent / target).resolve() if target else page
        assert path.exists()
        headings = re.findall("^#+ (.*)", PAGES.get(path, ""), re.MULTILINE)
        slugs = [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
        assert not anchor or anchor in slugs


def test_every_setting_is_in_the_manual():
    manual = "".join(PAGES.values())
    for name in Settings.model_fields:
        assert (f"`{name}`" if name in ProjectSettings.model_fields else name.upper()) in manual


def test_the_example_strategy_picks_the_text_with_no_sentiment(capsys):
    (lines,) = re.findall(
        "```python\n(.*?)```", PAGES[ROOT / "docs" / "architecture.md"], re.DOTALL
    )
    with patch.dict(STRATEGIES):
        exec(lines, {})
    assert capsys.readouterr().out == "[1]\n"
