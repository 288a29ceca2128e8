"""Our own small pieces of JavaScript, each registered once."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st


@cache
def component(*scripts: str, css: str | None = None) -> Callable[..., Any]:
    def asset(name: str) -> str:
        return (Path(__file__).parent / name).read_text("utf-8")

    return st.components.v2.component(
        f"fairshift_{Path(scripts[-1]).stem}",
        js="".join(map(asset, scripts)),
        css=css and asset(css),
        isolate_styles=False,  # plotly puts its own styles in the document's head
    )
