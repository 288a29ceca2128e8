"""The index of the lessons: a card for each, with its picture, title and question."""

from pathlib import Path

import streamlit as st

from fairshift_dashboard.lessons.catalogue import LESSONS
from fairshift_dashboard.lessons.thumbnail import thumbnail
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.links import page_link


def show_gallery() -> None:
    st.html(Path(__file__).with_name("gallery.css"))
    with st.container(key="gallery"):
        for number, lesson in enumerate(LESSONS, start=1):
            with st.container(key=f"card-of-{lesson.route}"):
                st.image(thumbnail(lesson), width="stretch")
                page_link(lesson.route, f"**{number}\\. {lesson.title}**")
                prose.aside(lesson.question)
