"""Draw a result's blocks (see `fairshift.render.blocks`) with Streamlit."""

from collections.abc import Callable, Iterable
from itertools import count

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairshift.notices import Notice
from fairshift.render.blocks import (
    Advice,
    Aside,
    Block,
    Board,
    Caution,
    Charts,
    Download,
    Facts,
    Folded,
    Grid,
    Heading,
    Lead,
    LongSheet,
    Notices,
    Prose,
    Say,
    Sheet,
)
from fairshift.render.card import Card
from fairshift.render.templating import BOARD_STYLES, GRID_STYLES, as_html, card_html
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.downloads import csv_button
from fairshift_dashboard.widgets.scrubber import show_charts

_PROSE: dict[type, Callable[..., None]] = {
    Lead: prose.headline,
    Say: prose.say,
    Advice: prose.advise,
    Aside: prose.aside,
    Caution: prose.warn,
    Heading: prose.heading,
}


def show_blocks(key: str, blocks: Iterable[Block]) -> None:
    """Draw the blocks. `key` tells their charts and folds from the others on the page."""
    keys = (f"{key} {number}" if number else key for number in count())
    for block in blocks:
        match block:
            case Card():
                show_card(block)
            case Prose() if block.sentences:
                _PROSE[type(block)](*block.sentences)
            case Facts():
                prose.facts(*block.pairs)
            case Sheet() if block.rows:
                prose.sheet(block)
            case LongSheet():
                prose.rows(block.frame, block.missing)
            case Board():
                st.html(BOARD_STYLES)
                st.html(f'<div class="fs-large">{as_html([block], prose.audience())}</div>')
            case Grid():
                st.html(GRID_STYLES)
                st.html(f'<div class="fs-large">{as_html([block], prose.audience())}</div>')
            case Charts() if block.charts:
                show_charts(next(keys), *block.charts)
            case Notices():
                prose.notices(block.notices)
            case Download():
                csv_button(block.label, block.file_name, block.sheet)
            case Folded():
                fold_key = f"{next(keys)} fold"
                with st.expander(prose.as_markdown(block.title), key=fold_key):
                    show_blocks(f"in {fold_key}", block.blocks)


def show_card(card: Card) -> None:
    st.html(f'<div class="fs-alone">{as_html([card], prose.audience())}</div>')


def show_card_apart(card: Card, box_place: DeltaGenerator) -> None:
    """Draw a card's box in that place, and its lines here.

    The lines vary in length, so controls that go between the two hold still.
    """
    box, lines = card_html(card, prose.audience())
    box_place.html(f'<div class="fs-alone">{box}</div>')
    st.html(lines)


def show_when_opened(title: str, key: str, blocks: Callable[[], Iterable[Block]]) -> None:
    """Draw a fold whose blocks are computed only once it is opened."""
    fold = st.expander(title, key=key, on_change="rerun")
    if fold.open:
        with fold:
            show_blocks(f"in {key}", blocks())


def say_why(notices: Iterable[Notice]) -> None:
    """Show notices that explain a default in plain view, and not among the folded notes."""
    show_blocks("why", [Aside(*(notice.message for notice in notices))])
