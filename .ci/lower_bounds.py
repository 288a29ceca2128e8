"""Print each dependency pinned at its declared lower bound, as constraints for pip."""

import tomllib
from pathlib import Path

for dependency in tomllib.loads(Path("pyproject.toml").read_text())["project"]["dependencies"]:
    print(dependency.split(",")[0].replace(">=", "=="))
