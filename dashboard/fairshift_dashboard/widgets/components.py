"""Our own small pieces of JavaScript, each registered once."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from fairshift import render
from fairshift_dashboard.routes import PLOTLY_ROUTE

_PLOTLY_LOADER = Path(render.__file__).parent / "scrubber" / "loader.js"


@cache
def component(*scripts: Path | str, css: Path | None = None) -> Callable[..., Any]:
    """Return a Streamlit component that runs these scripts. A bare name is in this folder."""
    paths = [Path(__file__).parent / script for script in scripts]
    return st.components.v2.component(
        f"fairshift_{paths[-1].stem}",
        js="".join(path.read_text("utf-8") for path in paths),
        css=css.read_text("utf-8") if css else None,
        isolate_styles=False,  # plotly puts its own styles in the document's head
    )


def preload_plotly(key: str) -> None:
    """Have the browser load plotly.js now, so that the first chart need not wait for it."""
    component(_PLOTLY_LOADER, "preload.js")(key=key, data=f".{PLOTLY_ROUTE}")
