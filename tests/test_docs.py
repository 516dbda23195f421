import doctest
import re

import pytest

from alphazero.blocks import BLOCKS
from tests.helpers import ROOT
from training.losses import LOSSES
from training.optimizers import OPTIMIZERS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if ">>>" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_the_examples_run(page, monkeypatch):
    for registry in (BLOCKS, LOSSES, OPTIMIZERS):
        monkeypatch.setitem(registry, "mine", None)  # so that it is gone after the test
    text = "\n".join(re.findall(r"```pycon\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    failed, tried = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, page.name, None, 0))
    assert tried > failed == 0


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_scripts_lead_somewhere(page):
    text = page.read_text("utf-8")
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{name}#{anchor}"
    assert [name for name in re.findall(r"benchmarks/\w+\.py", text) if not (ROOT / name).exists()] == []
