"""The command, and the Python, that repeat a pinned setting."""

import shlex
from collections.abc import Iterator

from fairshift.analyses.review.pins import PinRecord
from fairshift.analyses.settings import Settings
from fairshift.tables.options import ReadOptions
from fairshift.tables.roles import Roles

Flag = tuple[str, object]


def arguments(record: PinRecord) -> list[str]:
    settings, table = record.settings, record.files.table
    flags = [*_changed(table.options, ReadOptions()), *_role_flags(settings.roles)]
    audited = settings.roles.audited
    if record.point is not None:
        flags += _model_flags(record)
    elif audited is not None and audited.is_score:
        flags += [("score", audited.column), ("threshold", record.threshold)]
    elif audited is not None:
        flags.append(("prediction", audited.column))
    words = ["audit" if record.point is None else "tradeoff", _path(table.name)]
    for name, value in flags:
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            words += [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
    return words


def command(record: PinRecord) -> str:
    return shlex.join(["fairshift", *arguments(record)])


def python(record: PinRecord) -> str:
    return (
        "import subprocess\nfrom fairshift import load_model\n\n"
        f"fit = {['fairshift', *arguments(record)]!r}\n"
        'subprocess.run([*fit, "--save-model", "model.json"], check=True)\n'
        'model = load_model("model.json")  # model.predict(a data frame of new rows)\n'
    )


def _path(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name


def _changed(given: object, default: object) -> list[Flag]:
    return [(name, value) for name, value in vars(given).items() if value != getattr(default, name)]


def _role_flags(roles: Roles) -> Iterator[Flag]:
    yield from (("label", roles.label), ("favourable", roles.favourable))
    for name in ("positive", "protected", "ignore", "categorical"):
        yield from ((name, value) for value in getattr(roles, name))
    yield from (("bands", f"{b.column}={','.join(map(repr, b.edges))}") for b in roles.bands)
    yield from (("where", f"{w.column}={value}") for w in roles.keep for value in w.values)
    yield from (
        ("merge", f"{m.column}={value}={m.name}") for m in roles.merges for value in m.values
    )
    yield from (("intersect", roles.intersect), ("person", roles.person), ("latest", roles.latest))


def _model_flags(record: PinRecord) -> Iterator[Flag]:
    settings, files, roles = record.settings, record.files, record.settings.roles
    if roles.audited and roles.audited.column not in roles.ignore:
        yield "ignore", roles.audited.column
    if where := roles.new_where:
        yield from (("new_where", f"{where.column}={value}") for value in where.values)
        yield "ignore", None if where.values else where.column
    yield from (
        (name, mark.name) for name, mark in (("new", files.new), ("test", files.test)) if mark
    )
    default = Settings(roles, exact_c=settings.exact_c, adaptation=settings.adaptation)
    yield from _changed(settings, default)
    yield from _changed(settings.adaptation, Settings(roles).adaptation)
    yield "threshold", record.threshold
    if record.point is not None and record.point.c is not None:
        yield "c", record.point.c
    else:
        yield "point", record.place
