"""python -m benchmarks.claims [PART ...] [--worlds N]

Each part is a module here with `claims(worlds)`. The exit status is 1 if any claim misses its bar.
"""

import argparse
import importlib
import pkgutil
import sys

from benchmarks import claims
from benchmarks.measure import print_table

PARTS = [
    m.name for m in pkgutil.iter_modules(claims.__path__) if m.name not in ("__main__", "trial")
]


def main() -> int:
    parser = argparse.ArgumentParser(description=claims.__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--worlds", type=int, default=2000, help="for a row; slow parts take fewer")
    asked, holds = parser.parse_args(), True
    for part in asked.parts or PARTS:
        found = list(importlib.import_module(f"{claims.__name__}.{part}").claims(asked.worlds))
        print_table(["Statement", "World", "Tries", "How often", "Bar"], [c.row() for c in found])
        holds &= all(each.holds for each in found)
    return int(not holds)


if __name__ == "__main__":
    sys.exit(main())
