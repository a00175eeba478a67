"""Sphinx's settings for the manual, which scripts/build-manual builds.

The pages are plain Markdown, so that a git host shows them too. What only a site needs is added
here. A public header or Python module counts as a page, so a link to one opens its source on a git
host, and its generated reference in the site.
"""

import itertools
import re
import sys
import textwrap
from pathlib import Path
from typing import Any

import costvol

ROOT = Path(__file__).parents[2]
MODULES = {
    "python/costvol/__init__": "costvol",
    "python/costvol/torch/__init__": "costvol.torch",
    "python/costvol/compat": "costvol.compat",
}

project = "costvol"
release = costvol.__version__
extensions = ["breathe", "myst_parser", "sphinx.ext.autodoc"]

root_doc = "README"
source_suffix = {".md": "markdown", ".h": "restructuredtext", ".py": "restructuredtext"}
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    "docs/*.md",
    "data/README.md",
    "tests/ops/golden/README.md",
    "lib/include/costvol/*.h",
    *(f"{page}.py" for page in MODULES),
]
exclude_patterns = [".*", "build", "build-*"]

myst_heading_anchors = 3
smartquotes = False  # They would turn --flag into a dash.
highlight_language = "none"
default_role = "code"
maximum_signature_line_length = 88
toc_object_entries_show_parents = "hide"

breathe_projects = {"costvol": str(ROOT / "build/manual-work/xml")}
breathe_default_project = "costvol"
breathe_show_include = False
breathe_default_members = ("members", "undoc-members")

autodoc_default_options = {"members": True, "undoc-members": True}
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
python_use_unqualified_type_names = True

html_theme = "furo"
html_title = f"costvol {release}"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False


def header_page(page: str, source: str) -> str:
    """The header's opening comment, which Doxygen skips, and then its declarations."""
    name = f"{Path(page).name}.h"
    opening = itertools.takewhile(lambda line: line.startswith("//"), source.splitlines())
    comment = "\n".join(line[3:] for line in opening)
    comment = comment.replace("\n\n  ", "\n\n.. code-block:: cpp\n\n  ", 1)
    blocks = [f"{name}\n{'=' * len(name)}", comment]
    if namespace := re.search(r"^namespace (costvol\S*)", source, re.M):
        blocks += [
            f"`#include <costvol/{name}>`, in the namespace `{namespace[1]}`.",
            f".. cpp:namespace:: {namespace[1]}",
        ]
    return "\n\n".join([*blocks, f".. doxygenfile:: costvol/{name}\n"])


def module_page(module: str) -> str:
    inherited = ":inherited-members: BaseException, Module, Function, tuple"
    return f"{module}\n{'=' * len(module)}\n\n.. automodule:: {module}\n   {inherited}\n"


def contents(text: str) -> str:
    """A hidden toctree for each table whose rows start with links to pages, under its heading."""
    trees = []
    for heading, section in re.findall(r"^#{2,} (.*)\n((?:(?!#).*\n)*)", text, re.M):
        if pages := re.findall(r"^\| \[.*?\]\(([^)#]+)\.(?:md|h|py)\) \|", section, re.M):
            lines = ["```{toctree}", ":hidden:", f":caption: {heading}", *pages, "```"]
            trees.append("\n".join(lines))
    return "\n\n".join(trees)


def make_page(app: Any, page: str, source: list[str]) -> None:
    if page in MODULES:
        source[0] = module_page(MODULES[page])
    elif page.startswith("lib/include/"):
        source[0] = header_page(page, source[0])
    elif page in (root_doc, "docs/cpp-reference", "docs/python-reference"):
        source[0] += f"\n{contents(source[0])}\n"
    elif page == "tests/ops/golden/README":
        source[0] = f"---\norphan: true\n---\n{source[0]}"


def mark_up(app: Any, what: str, name: str, value: Any, options: Any, lines: list[str]) -> None:
    """Turns a plain docstring into reStructuredText.

    Napoleon would do the arguments, but takes the words before an attribute's colon for its type.
    """

    def as_list(arguments: re.Match[str]) -> str:
        entries = re.sub(r"\n +", " ", textwrap.dedent(arguments[1]))
        return re.sub(r"^([\w, ]+):", r"- `\1`:", entries, flags=re.M)

    text = "\n".join([*lines, ""])
    text = re.sub(r"^Args:\n((?: .*\n)+)", as_list, text, flags=re.M)
    text = re.sub(r"^(\S.*\n\n)(?= )", r"\1::\n\n", text, flags=re.M)  # An example or a formula.
    text = re.sub(r"\|(\w - \w)\|", r"∣\1∣", text)  # Plain bars would ask for a substitution.
    lines[:] = text.split("\n")


def hide_factories(
    app: Any, what: str, name: str, value: Any, options: Any, signature: str | None, result: str
) -> tuple[str | None, str]:
    """A dataclass shows such a default as <factory>, which Sphinx cannot parse."""
    return signature and signature.replace("<factory>", "..."), result


def restore_modules() -> None:
    """The package renames its classes' modules for pickles, which hides their fields' comments."""
    for name, module in list(sys.modules.items()):
        source = getattr(module, "__file__", "") if name.startswith("costvol._") else ""
        if source.endswith(".py"):
            for class_name in re.findall(r"^class (\w+)", Path(source).read_text(), re.M):
                getattr(module, class_name).__module__ = name


def setup(app: Any) -> None:
    restore_modules()
    app.connect("source-read", make_page)
    app.connect("autodoc-process-docstring", mark_up)
    app.connect("autodoc-process-signature", hide_factories)
