"""Fail if the installed package lacks a source file, or holds one that is not a source."""

import sys
from importlib.metadata import files
from pathlib import Path

checkout = Path(sys.argv[1])
installed = {
    name
    for file in files("fairshift") or ()
    if not (name := file.as_posix()).startswith(("fairshift-", "..")) and "__pycache__" not in name
}
expected = {
    path.relative_to(checkout / root).as_posix()
    for root in ("core", "datasets", "dashboard")
    for path in (checkout / root).rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
}
if expected != installed:
    sys.exit(f"Missing: {sorted(expected - installed)}. Stray: {sorted(installed - expected)}.")
