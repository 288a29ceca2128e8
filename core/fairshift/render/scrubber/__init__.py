"""The script and the styles that show a `Scene`: on a page, in a report and in a lesson's file."""

from pathlib import Path

FOLDER = Path(__file__).parent
SCRIPTS = tuple(FOLDER / f"{name}.js" for name in ("overlay", "slider", "panel", "scrubber"))
STYLES = FOLDER / "scrubber.css"
