"""The lessons as a folder of files that need no server, and ask nothing of any other host."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

from jinja2 import FileSystemLoader
from latex2mathml.converter import convert

from fairshift.notices import InputError, quoted
from fairshift.render.html import plotly_script, script_data, scrubber_script
from fairshift.render.scene_json import scene_json
from fairshift.render.templating import TEMPLATE_FOLDERS, TEMPLATES
from fairshift.storage.writing import write_whole
from fairshift_dashboard.lessons.catalogue import LESSONS
from fairshift_dashboard.lessons.lesson import built

_OUR_TITLE = b"fairshift</title>"
_PAGES = TEMPLATES.overlay(loader=FileSystemLoader([Path(__file__).parent, *TEMPLATE_FOLDERS]))


def lesson_files(homework: bool) -> Iterator[tuple[str, bytes]]:
    yield "plotly.min.js", plotly_script().encode()
    yield "scrubber.js", scrubber_script().encode()
    template = _PAGES.get_template("lesson.html")
    yield "index.html", template.render(lessons=LESSONS, lesson=None).encode()
    for number, lesson in enumerate(LESSONS, start=1):
        offered = [control.options or control.examples for control in lesson.controls]
        names = [control.name for control in lesson.controls]
        scenes = {
            "|".join(map(str, values)): scene_json(
                lesson.scene(**dict(zip(names, values, strict=True)))
            )
            for values in product(*offered)
        }
        page = template.render(
            lessons=LESSONS,
            lesson=lesson,
            number=number,
            homework=homework,
            scenes=script_data(scenes),
            folded=script_data(lesson.folded and scene_json(built(lesson.folded[2]))),
            formulas=[convert(each, display="block") for each in lesson.formulas],
        )
        yield f"{lesson.route}.html", page.encode()


def write_lessons(folder: Path, *, homework: bool = False) -> None:
    index = folder / "index.html"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        is_anothers = index.is_file() and _OUR_TITLE not in index.read_bytes()
    except OSError as error:
        raise InputError(
            f"Cannot make the folder {quoted(folder, 200)}: {error.strerror}. Check the path."
        ) from None
    if is_anothers:
        raise InputError(
            f"{quoted(index, 200)} is there already, and is not ours. Choose a folder of their own."
        )
    write_whole({folder / name: data for name, data in lesson_files(homework)})
