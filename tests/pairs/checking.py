"""Run a question's covering array, and say what is wrong."""

import traceback

from fairshift.notices import InputError
from tests.pairs.covering import BASE


def faults(array, runner):
    """Return a line for each row that misbehaves, and for any pairs that were never tried.

    A pair counts as tried if a row with it gave a result or, in a row of its own, a refusal that
    names one of its options.
    """
    rows, apart = array.rows()
    found = []
    tried = set()
    for pair, row in [*((None, row) for row in rows), *apart.items()]:
        stated = {name: value for name, value in row.items() if BASE.get(name) != value}
        try:
            outcome = runner.outcome(array.question, row)
        except Exception:
            found.append(f"{stated}\n{traceback.format_exc(limit=-3)}")
            continue
        if not isinstance(outcome, InputError):
            tried |= array.pairs_in(row)
        elif pair and array.involved(pair) & set(outcome.settings):
            tried.add(pair)
        else:
            found.append(f"{stated}\nwas refused: {outcome}")
    untried = sorted(array.pairs - tried)
    if untried:
        found.append(f"{len(untried)} pairs were not tried, such as {untried[:5]}")
    return found
