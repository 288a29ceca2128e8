"""Ask `Study` one row of options, and check what comes back."""

import json
import re
import warnings
from functools import cache

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fairshift import Study
from fairshift.notices import InputError
from fairshift.options import ReadOptions
from fairshift.questions.options.common import StudyOptions
from tests.pairs.table import ALWAYS, loans
from tests.pairs.undefined import unexplained

_loans = cache(loans)
_NUMBERS = ["income", "debt"]


def _pipeline():
    return make_pipeline(
        make_column_transformer((StandardScaler(), _NUMBERS)), LogisticRegression()
    )


@cache
def _frozen():
    others = _loans(9)
    return FrozenEstimator(_pipeline().fit(others[_NUMBERS], others["repaid"]))


_MODELS = {"@classifier": LogisticRegression, "@pipeline": _pipeline, "@frozen": _frozen}


def _words_in(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        return {word for item in value for word in _words_in(item)}
    return {value}


class Runner:
    """Makes the tables and models that a row names, as files in `folder` if it says how to read."""

    def __init__(self, folder):
        self.folder = folder

    def ask(self, question, row):
        keywords = {name: self._made(value, row) for name, value in row.items()}
        of_study = {name: keywords.pop(name) for name in StudyOptions.declared() if name in row}
        method = getattr(Study(**of_study), question.method)
        return method(*keywords.pop("more", ()), **keywords)

    def outcome(self, question, row):
        """Return the refusal, or else the JSON of a result that can be shown in every way."""
        with warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)
            try:
                result = self.ask(question, row)
                record = result.to_dict()  # which may be the first to fit a model
            except InputError as refusal:
                return refusal
            json.dumps(record, allow_nan=False)
            shown = result._repr_html_()  # its blocks
            result.figure()
            result.report(self.folder / "report.html")
        report = (self.folder / "report.html").read_text("utf-8")
        for page in (shown, report):
            words = re.sub(r"<(script|style)\b.*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)
            assert not re.findall(r".{0,60}\b(?:nan|inf)\b.{0,60}", words)
        assert not unexplained(record, row), (
            unexplained(record, row),
            [notice["code"] for notice in record["notices"]],
        )
        return record

    def _made(self, value, row):
        if isinstance(value, tuple):
            return tuple(self._made(item, row) for item in value)
        if not (isinstance(value, str) and value.startswith("@")):
            return value
        if value in _MODELS:
            return _MODELS[value]()
        if value == "@model":
            return self._model_file()
        return self._as_read(self._table(value, row), value[1:], row)

    def _table(self, name, row):
        if name == "@labels":
            files = ["@table", *row.get("more", ())]
            return pd.concat(self._whole(file) for file in files)[["case", "repaid"]]
        whole = self._whole(name)
        named = _words_in(list(row.values()))
        columns = [column for column in whole if column in ALWAYS or column in named]
        if "labels" in row:
            columns.remove("repaid")
        if name == "@unlabelled":
            columns.remove("repaid")
        table = whole[columns].copy()
        if "merge" in row:
            table.loc[(table["sex"] == "female") & (table.index % 3 == 0), "sex"] = "woman"
        if "not_stated" in row:
            table.loc[table.index % 25 == 0, "sex"] = "withheld"
        return table

    def _whole(self, name):
        return {
            "@table": _loans(0),
            "@test": _loans(1, 300),
            "@new": _loans(2, 300, 0.6),
            "@unlabelled": _loans(2, 300, 0.6),
            "@more": _loans(3, 300),
        }[name]

    def _as_read(self, table, name, row):
        """Return the table as a file that needs the row's reading options, if it has any."""
        if not row.keys() & ReadOptions.declared().keys():
            return table
        if "dates" in row:
            dates = table.select_dtypes("datetime")
            table = table.assign(**{day: dates[day].dt.strftime("%d/%m/%Y") for day in dates})
        title_rows = row.get("header_row", 1) - 1
        if "sheet" in row:
            path = self.folder / f"{name}.xlsx"
            with pd.ExcelWriter(path) as workbook:
                table.head(3).to_excel(workbook, sheet_name="Sample", index=False)
                table.to_excel(workbook, sheet_name=row["sheet"], index=False, startrow=title_rows)
            return path
        path = self.folder / f"{name}.csv"
        mark = "," if "decimal" in row else "."
        text = table.to_csv(index=False, sep=row.get("separator", ","), decimal=mark)
        path.write_text("Loans\n" * title_rows + text, row.get("encoding", "utf-8"))
        return path

    def _model_file(self):
        path = self.folder / "model.json"
        if not path.exists():
            roles = {"label": "repaid", "positive": "yes", "protected": "sex"}
            study = Study(_loans(9)[[*_NUMBERS, "sex", "repaid"]], **roles)
            study.tradeoff(model="logistic").at(c=0.05).save(path)
        return path
