"""Each paper's experiment from examples/, on the area of a study file.

python benchmarks/papers.py STUDY.toml [EXAMPLE ...]
"""

import sys
import tempfile
from pathlib import Path

import landslip

area = landslip.load_study(sys.argv[1])
for path in sorted(Path(__file__).parents[1].glob("examples/*.toml")):
    if sys.argv[2:] and path.stem not in sys.argv[2:]:
        continue
    data = {section: getattr(area, section) for section in ("dem", "inventory", "area", "factors")}
    with tempfile.TemporaryDirectory() as out:
        metrics = landslip.compare(landslip.load_study(path).model_copy(update=data), out, report=False).metrics
    print(path.stem, metrics["failures"] or "")
    for row in metrics["methods"]:
        own = row.get("auc_on_own_negatives", {}).get("mean")
        print(
            f"  {row['method']}: AUC "
            f"{row['auc']['mean']:.3f}{'' if row['against_best']['distinct'] else ' (best, or tied)'}, "
            f"producer accuracy {row['producer_accuracy']['mean']:.2f} on {row['area_above_half']['mean']:.0%}"
            + (f", on its own negatives {own:.3f}" if own else ""),
            flush=True,
        )
