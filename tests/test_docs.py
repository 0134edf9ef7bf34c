import inspect
import re
from pathlib import Path

import pytest

from mnist_express.reading.result import Table
from mnist_express.run import Run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_python_examples_run(stocked, monkeypatch, capsys, page):
    monkeypatch.chdir(ROOT)
    exec(
        "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)),
        {},
    )
    assert capsys.readouterr().out.startswith("0472 ok\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(
        r'(?:\]\(|src=")(?!http)([^)"#]*)#?([^)"]*)', page.read_text("utf-8")
    ):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in target.read_text("utf-8").lower()


@pytest.mark.parametrize("public", [Run, Table.to_frame])
def test_signatures_that_name_pandas_can_be_inspected(public):
    assert "pd.DataFrame" in str(inspect.signature(public))
