"""python -m benchmarks.claims [PART ...] [--worlds N] [--tables FOLDER]

Each part is a module here with `claims(worlds)` or, if it needs real tables, `claims_on`. The exit
status is 1 if any claim misses its bar.
"""

import argparse
import importlib
import pkgutil
import sys
from pathlib import Path

from benchmarks import claims
from benchmarks.measure import print_table

PARTS = [
    m.name
    for m in pkgutil.iter_modules(claims.__path__)
    if m.name not in ("__main__", "real", "trial")
]


def main() -> int:
    parser = argparse.ArgumentParser(description=claims.__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--worlds", type=int, default=2000, help="for a row; slow parts take fewer")
    parser.add_argument("--tables", type=Path, help="has the files that real.py names")
    asked, holds = parser.parse_args(), True
    for part in asked.parts or PARTS:
        module = importlib.import_module(f"{claims.__name__}.{part}")
        if hasattr(module, "claims"):
            found = list(module.claims(asked.worlds))
        elif asked.tables:
            found = list(module.claims_on(asked.tables, asked.worlds))
        else:
            print(f"Left out {part}, which needs --tables.\n")
            continue
        print_table(["Statement", "World", "Tries", "How often", "Bar"], [c.row() for c in found])
        holds &= all(each.holds for each in found)
    return int(not holds)


if __name__ == "__main__":
    sys.exit(main())
