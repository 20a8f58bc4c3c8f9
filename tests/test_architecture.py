import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_imports_point_one_way_as_the_page_says():
    rows = [
        line.split("|")[1]
        for line in (ROOT / "ARCHITECTURE.md").read_text("utf-8").splitlines()
        if line.startswith("| `")
    ]
    rank = {name: number for number, row in enumerate(rows) for name in re.findall(r"`(\w+)`", row)}
    upward = []
    for path in (ROOT / "src/landslip").rglob("*.py"):
        own = path.relative_to(ROOT / "src/landslip").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))) if not own.startswith("_") else ():
            if isinstance(node, ast.ImportFrom) and node.module.startswith("landslip"):
                targets = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                upward += [(path.name, target) for target in targets if rank.get(target, 0) > rank[own]]
    assert upward == []
