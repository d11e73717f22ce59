"""The docs' examples run, and the layers hold."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest
import yaml

from llgc_repro.experiment.config import Config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "llgc_repro").rglob("*.py")
}
# Those in one line do not import each other.
LAYERS = [
    {"support"},
    {"numerics"},
    {"tables", "graphs", "propagation"},
    {"columns", "methods"},
    {"auto"},
    {"experiment", "labelling"},
    {"paper"},
    {"report"},
    {"cli", "notebook"},
    {"llgc_repro", "__main__"},  # the package's two doors
]
# A registry says where each thing is that a config can name.
EXCEPTIONS = {
    ("llgc_repro.methods", "llgc_repro.auto"),
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if page.name != "new-graph.md":  # its examples need each other's files, and have their own test
        names = {}
        for code in blocks(page, "python"):
            exec(code, names)
        for text in blocks(page, "yaml"):
            Config.parse({"dataset": "iris"} | yaml.safe_load(text))
    for target in re.findall(r"\]\((?!https:|#)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def imports(source, package):
    """The package's modules that `source` imports anywhere, or names in a string to load later."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{base}.{alias.name}" for alias in node.names]
            found |= {name if name in FILES else base for name in names}
        elif isinstance(node, ast.Constant) and {".", ":"} & set(str(node.value)):
            name = str(node.value).partition(":")[0].removeprefix("llgc_repro.")
            found.add(f"llgc_repro.{name}")
    return found & FILES.keys()


IMPORTS = {
    module: imports(path.read_text("utf-8"), ".".join(path.relative_to(ROOT).parent.parts))
    for module, path in FILES.items()
}


@pytest.mark.parametrize(
    "source",
    [
        "import llgc_repro.cli.run",
        "import llgc_repro.cli.run as command",
        "from llgc_repro.cli import run",
        "from llgc_repro.cli.run import *",
        "from ..cli import run",
        "def late():\n    from ..cli.run import run",
        "if TYPE_CHECKING:\n    import llgc_repro.cli.run",
        "import_module('llgc_repro.cli.run')",
        "Registry({'run': 'cli.run:run'})",
    ],
)
def test_every_form_of_import_is_seen(source):
    assert imports(source, "llgc_repro.tables") == {"llgc_repro.cli.run"}


def test_a_layer_imports_only_from_those_above_it():
    depths = {name: depth for depth, names in enumerate(LAYERS, 1) for name in names}
    folders = {path.parent.name for path in (ROOT / "llgc_repro").glob("*/__init__.py")}
    assert folders <= depths.keys()

    def is_allowed(module, other):
        own, theirs = (name.split(".")[:2][-1] for name in (module, other))
        return own == theirs or theirs not in depths or depths[theirs] < depths.get(own, 0)

    pairs = [(module, other) for module, others in IMPORTS.items() for other in others]
    assert {pair for pair in pairs if not is_allowed(*pair)} == EXCEPTIONS


def test_no_two_files_import_each_other():
    pairs = [(module, other) for module, others in IMPORTS.items() for other in others - {module}]
    assert [pair for pair in pairs if pair[0] in IMPORTS[pair[1]]] == []
