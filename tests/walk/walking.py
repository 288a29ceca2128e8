"""A seeded random walk over the dashboard, which prefers the controls that it has used least.

After each step it checks that:

- the page raised no exception;
- the change can be undone from the page, and that undoing it restores the settings and the card;
- the card is the one that `Study` gives under the same settings;
- the saved study reopens to the same board.
"""

import random
import traceback
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory

from streamlit.proto.WidgetStates_pb2 import WidgetState

from fairshift.frontend import model_bytes
from fairshift_dashboard import saving
from fairshift_dashboard.widgets.undoing import UNDO
from fairshift_datasets.examples import EXAMPLES
from tests.visits import tell_slider
from tests.walk.agreeing import Oracle, changes, check_reopening, reading
from tests.walk.tab import Fault, Tab, controls_in_source, noting_places, scene_of
from tests.walk.worlds import loans

_PAGES = ("data", "tradeoff", "audit", "shift", "monitor", "review")
_EXAMPLES = {example.title for example in EXAMPLES.values()}  # too large to fit at every step
_TYPED = ("0", "0.02", "0.5", "40", "600", "30, 50", ">=1", "-1", "1e9", "Ost <b>", "")
_NUMBERS = (0, 0.05, 0.5, 0.9, 1, 2, 5, 30, 600, 10**6)
_STEPS_ON_A_PAGE = 7  # on average, once it has no control that is still unused
_KEEPS_A_CHANGE = 0.7  # how often the walk makes a change again, after it has undone it
_KEEPS_AN_ERROR = 0.1  # seldom, since a refused page has few controls


@dataclass
class Walk:
    """What one or more walks have done. `faults` has each fault, with the steps that led to it."""

    steps: int = 0
    undone: int = 0
    cards: int = 0
    boards: int = 0
    seen: set = field(default_factory=set)
    uses: Counter = field(default_factory=Counter)
    places: set = field(default_factory=set)
    faults: list = field(default_factory=list)

    @property
    def unused(self):
        """The controls that were on a page and were never used."""
        return sorted(self.seen - set(self.uses))

    @property
    def unreached(self):
        """The file and line of each call that draws a control which was never used."""
        return sorted(controls_in_source().keys() - self.places)

    def through(self, make_world, seed, steps):
        """Walk from this world. An exception ends the walk, and any other fault does not."""
        with TemporaryDirectory() as folder, noting_places():
            walker = _Walker(self, make_world(), random.Random(seed), Oracle(folder))
            for _ in range(steps):
                try:
                    walker.step()
                except Fault as fault:
                    self._note(str(fault), make_world, seed, walker)
                except Exception:
                    self._note(traceback.format_exc(limit=-5), make_world, seed, walker)
                    return
                if walker.tab.app.exception:
                    return

    def _note(self, fault, make_world, seed, walker):
        steps = "; ".join(walker.trail)
        self.faults.append(f"{fault}\n  in {make_world.__name__}, seed {seed}, after: {steps}")


class _Walker:
    def __init__(self, walk, world, rng, oracle):
        self.walk = walk
        self.world = world
        self.rng = rng
        self.oracle = oracle
        self.tab = Tab(world.visit, world.pages[0], world.open_tabs)
        self.trail = []
        self.checked = None  # the page and the work, when they were last checked
        self.reports = 0

    def step(self):
        self.walk.steps += 1
        control = self._next_control()
        if control is None:
            self._turn_page()
        else:
            self._use(control)
        self._check()

    def _check(self):
        visit = self.tab.visit
        state = self.tab.page, visit.fingerprint
        if state == self.checked:
            return
        self.checked = state
        check_reopening(visit)
        self.walk.boards += bool(visit.review.records)
        self.walk.cards += self.oracle.check_card(self.tab)

    # Choosing.

    def _title(self, control):
        page = "start" if self.tab.visit.is_asking and self.tab.page != "review" else self.tab.page
        return page, control.kind, control.label

    def _next_control(self):
        """Return a control to use, or None to go to another page."""
        tab = self.tab
        controls = [each for each in tab.controls() if each.label not in _EXAMPLES]
        controls = [each for each in controls if each.label != UNDO]  # which `_undo` uses
        self.walk.seen.update(map(self._title, controls))
        uses = [self.walk.uses[self._title(control)] for control in controls]
        stays = _STEPS_ON_A_PAGE * (2 if 0 in uses or tab.visit.is_asking else 1)
        if not controls or self.rng.random() < 1 / stays:
            return None
        return self.rng.choices(controls, [1 / (0.1 + count) ** 2 for count in uses])[0]

    def _turn_page(self):
        tab = self.tab
        pin = tab.labelled("Pin it")
        if pin and self.rng.random() < 0.6:  # or Review would seldom have a board
            self._use(pin)
        pages = [page for page in (*self.world.pages * 4, *_PAGES) if page != tab.page]
        page = self.rng.choice(pages)
        self.trail.append(f"to {page}")
        tab.go_to(page)

    def _new_value(self, control):
        """Return a value for the control, as the browser writes it."""
        rng = self.rng
        node = control.node
        proto = node.proto
        match control.kind:
            case "checkbox" | "toggle":
                return {"bool_value": not node.value}
            case "selectbox" | "radio":
                options = [{"string_value": option} for option in node.options]
                if control.kind == "selectbox" and not proto.HasField("default"):
                    options.append({})
                others = [each for each in options if _state(node, each) != node._widget_state]
                return rng.choice(others or options or [{}])
            case "button_group":
                return {"string_array_value": {"data": [rng.choice(node.options)]}}
            case "multiselect":
                chosen = list(node.values)
                others = [option for option in node.options if option not in chosen]
                if chosen and (not others or rng.random() < 0.3):
                    chosen.remove(rng.choice(chosen))
                elif others:
                    chosen.append(rng.choice(others))
                return {"string_array_value": {"data": chosen}}
            case "number_input":
                lowest = proto.min if proto.has_min else -1
                highest = proto.max if proto.has_max else 10**6
                numbers = [number for number in _NUMBERS if lowest <= number <= highest]
                if proto.data_type == proto.INT:
                    numbers = [number for number in numbers if isinstance(number, int)]
                options = [{"double_value": number} for number in numbers]
                return rng.choice(options if proto.HasField("default") else [*options, {}])
            case "text_input" | "text_area":
                return {"string_value": rng.choice(_TYPED)}
            case "date_input":
                return {"string_array_value": {"data": ["2026-03-04"]}}
        raise NotImplementedError(f"The walk cannot use a {control.kind}.")

    def _file_for(self, label):
        """Return the name and the bytes of a file for this upload box. Some cannot be read."""
        visit = self.tab.visit
        if self.rng.random() < 0.15:
            return "broken.csv", b"\0\1"
        if "saved study" in label:
            return "study.fairshift", saving.saved(visit, with_data=self.rng.random() < 0.5)
        if "study's data" in label:
            return "first.csv", getattr(visit.source, "data", b"")
        if "exported model" in label:
            models = [model_bytes(pin.model) for pin in visit.review.pins if pin.model]
            return "model.json", models[-1] if models else b"{}"
        if "came later" in label:
            return "outcomes.csv", loans()[["id", "repaid"]].to_csv(index=False).encode()
        return "second.csv", self.world.second.to_csv(index=False).encode()

    # Acting.

    def _use(self, control):
        tab = self.tab
        node = control.node
        self.walk.uses[self._title(control)] += 1
        self.walk.places.add(control.place)
        self.trail.append(str(control))
        if control.kind == "tab":
            tab.send(WidgetState(id=node.proto.tab_container.id, string_value=control.label))
        elif control.kind == "fold":
            tab.send(WidgetState(id=node.proto.id, bool_value=not node.proto.expanded))
        elif control.kind == "file_uploader":
            name, data = self._file_for(control.label)
            self.trail[-1] += f" = {name}"
            node.set_value((name, data, "application/octet-stream"))
            tab.send()
        elif control.kind == "button":
            tab.send(_state(node, {"trigger_value": True}))
        elif control.kind == "slider":
            self._use_slider(control)
        elif node.form_id:
            submit = next(each for each in tab.app.button if each.form_id == node.form_id)
            node.set_value(self.rng.choice(_TYPED))
            submit.click().run()
            tab.check_for_exception()
        else:
            self._use_widget(control)

    def _use_widget(self, control):
        earlier = control.node._widget_state
        later = _state(control.node, self._new_value(control))
        self.trail[-1] += f" = {_value_in(later)!r}"

        def setter(state):
            def send(now):
                state.id = now.node.id
                self.tab.send(state)

            return send

        self._change_and_undo(control, setter(later), setter(earlier))

    def _use_slider(self, control):
        scene, states = scene_of(control.node)
        position = ("first", "second").index(control.slider)
        state = states[position]
        second_values = scene["sliders"][1]["values"] if len(scene["sliders"]) > 1 else []
        first_frames = range(len(scene["frames"]) - len(second_values))
        values = scene["sliders"][position]["values"] or first_frames
        reports = [{"value": self.rng.choice(values)}] * 2
        if state["takesText"]:
            reports.append({"text": self.rng.choice(_TYPED[:-1])})
        if state["takesSteps"] and any(each["destination"] == "search" for each in scene["frames"]):
            reports.append({"search": True})
        if not state.get("button", {"disabled": True})["disabled"]:
            reports.append({"pressed": True})
        report = self.rng.choice(reports)
        self.trail[-1] += f" = {report}"

        def teller(report):
            def tell(now):
                self.reports += 1
                with suppress(AssertionError):  # the next line says which exception it was
                    tell_slider(self.tab.app, now.slider, now.node, serial=self.reports, **report)
                self.tab.check_for_exception()

            return tell

        if "value" in report:
            self._change_and_undo(control, teller(report), teller({"value": state["value"]}))
        else:
            teller(report)(control)

    def _change_and_undo(self, control, change, change_back):
        """Make a change, check it, undo it from the page, and more often than not make it again."""
        tab = self.tab
        before = tab.visit.copy()
        errors_before = tab.refusals
        card_before = reading(tab.card)
        shown_before = _shown(control)
        change(control)
        new_errors = tab.refusals - errors_before
        is_same = tab.visit.fingerprint == before.fingerprint
        if is_same and tab.visit.answers == before.answers:
            return  # it was refused beside the control, or it changes no setting
        self._check()
        keeps = _KEEPS_AN_ERROR if new_errors else _KEEPS_A_CHANGE
        is_kept = self.rng.random() < keeps and not tab.visit.is_example
        now = tab.find(control)
        if not (now or new_errors or card_before):
            return  # it answered the page's question, and the result has controls of its own
        is_as_it_was = now and _shown(now) == shown_before
        if is_as_it_was and (tab.refusals, reading(tab.card)) == (errors_before, card_before):
            return  # it was emptied, and its default is the value that it had
        self._undo(control, change_back, new_errors)
        self._check_restored(control, before, errors_before, card_before)
        again = tab.find(control)
        if is_kept and again:
            self.trail.pop()
            change(again)

    def _undo(self, control, change_back, new_errors):
        tab = self.tab
        now = tab.find(control)
        button = tab.labelled(UNDO)
        if new_errors and not (now or button):
            raise Fault(f"no way back from an error, since {control} is gone: {new_errors}")
        if button and (not now or self.rng.random() < 0.3):
            self.trail.append("undone by the button")
            self.walk.places.add(button.place)
            tab.send(_state(button.node, {"trigger_value": True}))
        elif now:
            self.trail.append("set back")
            change_back(now)
        else:
            raise Fault(f"no way back, since {control} is gone")
        self.walk.undone += 1

    def _check_restored(self, control, before, errors_before, card_before):
        tab = self.tab
        visit = tab.visit
        left = changes(before.settings, visit.settings) | changes(before.view, visit.view)
        left |= changes(before.answers, visit.answers)
        errors = tab.refusals - errors_before
        if errors:
            raise Fault(f"setting {control} back leaves an error: {errors}, with {left}")
        if left and control.kind != "slider":  # which states a value that was only a default
            raise Fault(f"setting {control} back leaves {left}")
        if reading(tab.card) != card_before:
            raise Fault(f"setting {control} back gives another card, with {left}")


def _state(node, value):
    return WidgetState(id=node.id, **value)


def _shown(control):
    """Return the value that a control shows."""
    if control.kind == "slider":
        _, states = scene_of(control.node)
        return [state["value"] for state in states]
    return _value_in(control.node._widget_state)


def _value_in(state):
    kind = state.WhichOneof("value")
    value = getattr(state, kind) if kind else None
    return list(value.data) if kind == "string_array_value" else value
