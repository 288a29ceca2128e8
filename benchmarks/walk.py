"""A long random walk over the dashboard: `python -m benchmarks.walk [WALKS] [FIRST_SEED]`.

Each walk has its own seed, and the seeds take the worlds of `tests/walk/worlds.py` in turn. It
exits 1 if it finds a fault.
"""

import sys

from benchmarks.measure import print_table
from tests.typed_text import forbid_flattening
from tests.walk.tab import controls_in_source
from tests.walk.walking import Walk
from tests.walk.worlds import DEEP_WORLDS, WORLDS

STEPS = 30  # from one world; many more, and little is left of its roles


def main(walks: int = 84, first_seed: int = 0) -> int:
    forbid_flattening()
    walk = Walk()
    worlds = (*WORLDS, *DEEP_WORLDS)
    for seed in range(first_seed, first_seed + walks):
        known = len(walk.faults)
        walk.through(worlds[seed % len(worlds)], seed, STEPS)
        for fault in walk.faults[known:]:
            print(fault, end="\n\n", flush=True)
    calls = len(controls_in_source())
    figures = {
        "steps": walk.steps,
        "changes undone": walk.undone,
        "cards compared": walk.cards,
        "boards reopened": walk.boards,
        "controls used": f"{len(walk.uses)} of {len(walk.seen)} seen",
        "calls in the source": f"{calls - len(walk.unreached)} of {calls}",
        "faults": len(walk.faults),
    }
    print_table(list(figures), [list(figures.values())])
    print("Seen and never used:", *(" / ".join(title) for title in walk.unused), sep="\n  ")
    print("Never reached:", *(f"{file}:{line}" for file, line in walk.unreached), sep="\n  ")
    return 1 if walk.faults else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
