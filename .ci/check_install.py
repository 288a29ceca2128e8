"""Fail if the installed package lacks a source file, or installs a second top-level name."""

import sys
from importlib.metadata import files
from pathlib import Path

checkout = Path(sys.argv[1])
installed = {file.as_posix() for file in files("fairshift") or ()}
homes = {"core": "fairshift", "datasets": "fairshift/datasets", "dashboard": "fairshift/dashboard"}
expected = {
    f"{home}/{path.relative_to(checkout / folder).as_posix()}"
    for folder, home in homes.items()
    for path in (checkout / folder).rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
}
strays = {name for name in installed if not name.startswith(("fairshift/", "fairshift-", ".."))}
if expected - installed or strays:
    sys.exit(f"Not installed: {sorted(expected - installed)}. Stray: {sorted(strays)}.")
