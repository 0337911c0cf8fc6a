import ast
import subprocess
import sys
from pathlib import Path

import shapefilter

WITHOUT_TORCH = """
import importlib.machinery, pydoc

find = importlib.machinery.PathFinder.find_spec
importlib.machinery.PathFinder.find_spec = lambda name, *rest: (
    None if name == "torch" else find(name, *rest)
)
import shapefilter
from shapefilter import *

assert "SlimMKSVDD" in pydoc.render_doc(shapefilter) and callable(rank)
try:
    shapefilter.TVSVM
except ImportError as error:
    print(error)
"""


def test_everything_but_the_tvsvm_works_without_torch():
    done = subprocess.run([sys.executable, "-c", WITHOUT_TORCH], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert 'pip install ".[torch]"' in done.stdout


def test_type_checkers_see_the_names_that_load_lazily():
    tree = ast.parse(Path(shapefilter.__file__).read_text(encoding="utf-8"))
    (block,) = (node for node in tree.body if isinstance(node, ast.If))
    seen = {name.asname: line.module for line in block.body for name in line.names}
    assert seen == {name: f"shapefilter.{home}" for name, home in shapefilter._HOMES.items()}
