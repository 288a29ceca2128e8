"""A result pickles as a frozen stored form, and so names none of our classes.

`freezing.py` copies a live result into the schema of `storage/v4/result.py`, and `stored.py` has
what that opens as. `old` migrates the pickles of version 3, which named our classes.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairshift.pickles.stored import StoredResult


def restore_result(version: int, content: dict[str, Any]) -> "StoredResult":
    """Return the result that a pickle holds. Every pickle names this function: never move it."""
    from fairshift.pickles.stored import opened  # `import fairshift` must not wait for pandas

    return opened(version, content)
