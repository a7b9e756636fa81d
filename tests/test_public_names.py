import ast
from pathlib import Path

import voxtrace


def test_type_checkers_and_programs_see_the_same_names():
    tree = ast.parse(Path(voxtrace.__file__).read_text())
    typed = [alias.asname for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) for alias in node.names]
    assert sorted(filter(None, typed)) == voxtrace.__all__
    assert all(getattr(voxtrace, name) for name in voxtrace.__all__)
