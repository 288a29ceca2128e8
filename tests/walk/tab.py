"""The whole dashboard in a tab with no browser, and the controls that it finds on a page."""

import ast
import json
import re
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from html import unescape
from pathlib import Path
from unittest.mock import patch

from streamlit.delta_generator import DeltaGenerator
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Block, Widget

import fairshift_dashboard
from fairshift_dashboard.widgets.components import component

SOURCE = Path(fairshift_dashboard.__file__).parent
_DRAWS_A_CONTROL = {
    *("button", "form_submit_button", "checkbox", "toggle", "radio", "segmented_control"),
    *("selectbox", "multiselect", "number_input", "text_input", "text_area", "date_input"),
    *("file_uploader", "slider", "select_slider", "pills", "download_button"),
}
_drawn_at = {}  # by a widget's id, the file and the line that drew it


class Fault(Exception):
    """The dashboard did what it must not."""


@dataclass(frozen=True)
class Control:
    """`place` is the file and line that drew it, and `slider` which of a scene's two it is."""

    kind: str
    label: str
    node: object
    place: tuple[str, int] | None = None
    slider: str = ""

    @property
    def name(self):
        """The same from run to run, although `bound` gives a widget new keys."""
        key = re.sub(r" #\d+$| [\[{].*", "", getattr(self.node, "key", None) or "")
        return self.kind, self.label, key

    def __str__(self):
        return f"{self.kind} {self.label!r}"


@cache
def controls_in_source():
    """Return the last line of each call that draws a control, by its file and first line."""
    calls = {}
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in _DRAWS_A_CONTROL:
                calls[path.relative_to(SOURCE).as_posix(), node.lineno] = node.end_lineno
    return calls


@cache
def _call_at(path, line):
    file = Path(path).relative_to(SOURCE).as_posix()
    for (other, first), last in controls_in_source().items():
        if other == file and first <= line <= last:
            return file, first
    return None


@contextmanager
def noting_places():
    """Note which line of the dashboard draws each widget."""
    enqueue = DeltaGenerator._enqueue

    def noting(self, kind, proto, *arguments, **keywords):
        if getattr(proto, "id", None):
            frame = sys._getframe()
            while frame and not frame.f_code.co_filename.startswith(str(SOURCE)):
                frame = frame.f_back
            _drawn_at[proto.id] = frame and _call_at(frame.f_code.co_filename, frame.f_lineno)
        return enqueue(self, kind, proto, *arguments, **keywords)

    with patch.object(DeltaGenerator, "_enqueue", noting):
        yield


def _script():
    from fairshift_dashboard.app import show

    show()


class Tab:
    """One visitor's tab. Each action runs the page, and raises `Fault` at an exception."""

    def __init__(self, visit, page, open_tabs=()):
        component.cache_clear()  # this is a new server, with which nothing is registered
        self.visit = visit
        self.app = AppTest.from_function(_script, default_timeout=300)
        self.app.session_state["visit"] = visit
        self.app.session_state["open tabs"] = dict(open_tabs)
        # The first run only registers the pages, and the guided start is the cheapest to draw.
        was_asking, answers = visit.is_asking, visit.answers
        visit.is_asking = True
        self.app.run()
        visit.is_asking, visit.answers = was_asking, answers
        self.go_to(page)

    @property
    def page(self):
        return self.app.session_state["page"] or "tradeoff"

    def go_to(self, route):
        pages = self.app._registered_pages
        self.app._page_hash = next(key for key in pages if pages[key]["url_pathname"] == route)
        self.app.query_params = {}
        self.send()

    def send(self, *changed):
        """Run the page with these widgets' states changed, as a browser sends them."""
        states = self.app._tree.get_widget_states()
        for state in changed:
            earlier = next((each for each in states.widgets if each.id == state.id), None)
            (earlier or states.widgets.add()).CopyFrom(state)
        self.app._run(states)
        self.check_for_exception()

    def check_for_exception(self):
        for error in self.app.exception:
            raise Fault("\n".join([f"exception: {error.message}", *error.stack_trace[-2:]]))

    def controls(self):
        """Return every control that can be used, with those in popovers and folds."""
        return list(_controls_in(self.app.main))

    def find(self, control):
        return next((each for each in self.controls() if each.name == control.name), None)

    def labelled(self, label):
        return next((each for each in self.controls() if each.label == label), None)

    @property
    def html(self):
        return " ".join(each.proto.body for each in self.app.get("html"))

    @property
    def refusals(self):
        """The errors on the page."""
        return set(map(unescape, re.findall('class="fs-refusal"[^>]*>(.*?)</p>', self.html, re.S)))

    @property
    def card(self):
        """The HTML of the page's first card, which on Trade-off is that of the slider's frame."""
        if self.page == "tradeoff":
            for control in self.controls():
                if control.slider == "first":
                    scene, states = scene_of(control.node)
                    return scene["frames"][int(states[0]["value"])]["card"]
        card = re.search('<article class="fs-card".*?</article>', self.html, re.S)
        return card[0] if card else ""


def scene_of(node):
    """Return a component's scene, and what the page tells each of its sliders."""
    data = json.loads(node.proto.json or "{}")
    if "scene" not in data:
        return {}, []
    return json.loads(data["scene"]), data["sliders"]


def _controls_in(block):
    for node in block.children.values():
        if isinstance(node, Widget):
            if not node.disabled:
                yield Control(node.type, node.label, node, _drawn_at.get(node.id))
        elif node.type == "bidi_component":
            scene, states = scene_of(node)
            for slider, drawn, _ in zip(
                ("first", "second"), scene.get("sliders", ()), states, strict=False
            ):
                yield Control("slider", f"{slider}, {drawn['name']}", node, slider=slider)
        elif isinstance(node, Block):
            if node.type == "popover" and node.proto.popover.disabled:
                continue
            if node.type == "tab_container":
                for tab in node.children.values():
                    yield Control("tab", tab.label, node)
            elif node.type == "expander" and node.proto.id:  # any other is drawn while closed
                yield Control("fold", node.label, node)
            yield from _controls_in(node)
