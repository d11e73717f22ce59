"""The worked example of docs/new-graph.md, run as the page gives it."""

import re
import shlex
import sys
from pathlib import Path

import pandas as pd

PAGE = (Path(__file__).parents[2] / "docs/new-graph.md").read_text("utf-8")


def test_the_page_leads_from_a_new_graph_to_its_tables(cli, config):
    for language, block in re.findall(r"```(\w+)\n(.*?)```", PAGE, re.DOTALL):
        lines = block.splitlines()
        if language == "sh":
            for line in lines:
                cli(*shlex.split(line)[1:])
        else:
            Path(lines[0].removeprefix("# ")).write_text(block, encoding="utf-8")
    del sys.modules["shared"]
    for name in re.findall(r"`((?:paper|results)/\S+)`", PAGE):
        assert Path(name).is_file()
    ranking = pd.read_csv("paper/ranking.csv")
    table = Path("paper/ranking.tex").read_text("utf-8")
    for mean in ranking.query("method == 'shared'")["mean"]:
        assert f"{100 * mean:.1f}" in table
    assert "oracle" not in table
    assert "ceiling (oracle)" in Path("results/compare/ranking.tex").read_text("utf-8")
    assert "shared" in Path("paper/comparisons.tex").read_text("utf-8")
