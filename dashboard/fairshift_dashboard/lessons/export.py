"""The lessons as a folder of files that need no server, and ask nothing of any other host."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

from jinja2 import FileSystemLoader
from latex2mathml.converter import convert

from fairshift.notices import InputError
from fairshift.render.html import plotly_script, script_data, scrubber_script
from fairshift.render.scene_json import scene_json
from fairshift.render.templating import TEMPLATE_FOLDERS, TEMPLATES
from fairshift.storage.writing import write_whole
from fairshift.text import Text, file_label
from fairshift_dashboard.lessons.catalogue import LESSONS
from fairshift_dashboard.lessons.lesson import Lesson, cached_scene
from fairshift_dashboard.lessons.thumbnail import thumbnail

_OUR_TITLE = b"fairshift</title>"  # marks an index.html that we wrote, and so may replace
_PAGES = TEMPLATES.overlay(loader=FileSystemLoader([Path(__file__).parent, *TEMPLATE_FOLDERS]))


def lesson_files(homework: bool) -> Iterator[tuple[str, bytes]]:
    """Yield each file's name and content.

    `homework` leaves out takeaways and answers, and opens each lesson away from those answers.
    """
    yield "plotly.min.js", plotly_script().encode()
    yield "scrubber.js", scrubber_script().encode()
    template = _PAGES.get_template("lesson.html")
    index = template.render(lessons=LESSONS, lesson=None, thumbnail=thumbnail)
    yield "index.html", index.encode()
    for number, lesson in enumerate(LESSONS, start=1):
        folded_scene = None
        if lesson.folded is not None:
            folded_scene = scene_json(cached_scene(lesson.folded.build))
        opening = lesson.opening(as_homework=homework)
        page = template.render(
            lessons=LESSONS,
            lesson=lesson,
            number=number,
            homework=homework,
            start=opening.position,
            preset=dict(opening.controls),
            scenes=script_data(_every_scene(lesson)),
            folded=script_data(folded_scene),
            formulas=[convert(formula, display="block") for formula in lesson.formulas],
        )
        yield f"{lesson.route}.html", page.encode()


def _every_scene(lesson: Lesson) -> dict[str, str]:
    """Return the scene's JSON for each combination of the controls' values.

    The key is those values joined by "|", which is how the script in lesson.html looks one up.
    """
    names = [control.name for control in lesson.controls]
    offered = [control.options or control.examples for control in lesson.controls]
    scenes = {}
    for values in product(*offered):
        key = "|".join(map(str, values))
        chosen = dict(zip(names, values, strict=True))
        scenes[key] = scene_json(lesson.scene(**chosen))
    return scenes


def write_lessons(folder: Path, *, homework: bool = False) -> None:
    """Write the lessons into the folder, unless it has somebody else's index.html."""
    index = folder / "index.html"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        is_foreign = index.is_file() and _OUR_TITLE not in index.read_bytes()
    except OSError as error:
        message = Text(
            "Cannot make the folder {folder}: {reason}. Check the path.",
            folder=file_label(str(folder)),
            reason=str(error.strerror),
        )
        raise InputError(message) from None
    if is_foreign:
        message = Text(
            "The file {index} already exists, and fairshift did not write it. Choose another "
            "folder for the lessons.",
            index=file_label(str(index)),
        )
        raise InputError(message)
    write_whole({folder / name: content for name, content in lesson_files(homework)})
