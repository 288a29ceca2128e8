"""What a user sees: the sentences, tables, charts and files of a result, a command or a page."""

import io
import json
import re
from html import unescape
from itertools import zip_longest

import pandas as pd

from fairshift import Study
from fairshift_dashboard.uploads import Upload
from fairshift_dashboard.visit import Visit
from tests.visits import as_written, shown, text, uploaded, widget


def told(result):
    """A finding's sentence with the notes of its card."""
    return " ".join([result.finding.sentence, *result.finding.notes])


def headline(result):
    """As a notebook prints it."""
    return repr(result).partition(": ")[2].removesuffix(">")


def reported(result, folder):
    result.report(folder / "report.html")
    return unescape(as_written((folder / "report.html").read_text("utf-8")).split("<script")[0])


def number(cell):
    """The first figure in it, with percentages and percentage points as shares."""
    figure, unit = re.search(r"([-−+]?\d[\d,.]*)(%| pp| percentage points)?", cell).groups()
    return float(figure.replace("−", "-").replace(",", "")) / (100 if unit else 1)


def sheet(html, heading):
    """The table with this heading, indexed by its first column."""
    for table in re.findall("<table.*?</table>", html, re.S):
        head, *rows = (
            [
                unescape(re.sub("<.*?>", "", cell))
                for cell in re.findall("<t[hd].*?>(.*?)</t[hd]>", row)
            ]
            for row in re.findall("<tr.*?</tr>", table, re.S)
        )
        if heading in head:
            return pd.DataFrame(rows, columns=head).set_index(head[0])
    raise AssertionError(f"No table has {heading!r}")


def printed(out, heading):
    """The same from a terminal, where columns are two spaces apart."""
    table = next(t for t in out.split("\n\n") if "──" in t and heading in t.split("──")[0])
    head, _, *lines = table.strip("\n").splitlines()
    ink = "".join(max(letters) for letters in zip_longest(head, *lines, fillvalue=" "))
    spans = [slice(*found.span()) for found in re.finditer(r"\S+( \S+)*", ink)]
    head, *rows = ([line[span].strip() for span in spans] for line in (head, *lines))
    return pd.DataFrame(rows, columns=head).set_index(head[0])


def explanation(report):
    """Why a log's latest period differs from its baseline: the sentence and the table."""
    sentence = re.search(r"differs from the baseline in [^<]*</h2>\s*<p>(.*?)</p>", report)[1]
    return sentence, sheet(report, "Explained by who applied")


def fall(changes, group):
    rates = changes.loc[group, ["Selection rate, baseline", "Selection rate, this period"]]
    before, now = rates.map(number)
    return before - now


def tab(visit, page, name):
    return shown(visit, page, **{f"{page} part": name})


def scenes(app):
    """What each group of charts sends to the browser, with where its sliders stand."""
    sent = (json.loads(each.proto.json) for each in app.get("bidi_component"))
    return [
        json.loads(each["scene"]) | {"at": [slider["value"] for slider in each["sliders"]]}
        for each in sent
        if "scene" in each
    ]


def chart(app, title):
    return next(c for scene in scenes(app) for c in scene["charts"] if title in c["title"])


def dots(app, title, series=-1):
    """One series of a chart that has a row for each name."""
    drawn = chart(app, title)
    return pd.Series(drawn["data"][series]["x"], drawn["layout"]["yaxis"]["ticktext"])


def downloaded(app, label):
    widget(app, "button", label).click().run()
    (parcel,) = app.session_state["parcels"].values()
    return pd.read_csv(io.BytesIO(parcel.data))


def said(app):
    return unescape(text(app))


def at_example(example):
    (visit := Visit()).open_example(example)
    return visit


def with_new(old, new):
    visit = uploaded(old)
    visit.open_new(Upload("new.csv", new.to_csv(index=False).encode()))
    return visit


def of_example(example, **more):
    roles = example.roles
    names = ("label", "positive", "favourable", "protected", "ignore", "person")
    return Study(example.frame(), **{name: getattr(roles, name) for name in names} | more)
