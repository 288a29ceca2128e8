import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import settings

from fairshift_dashboard.launch import main
from tests.people import applicants
from tests.typed_text import forbid_flattening

forbid_flattening()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        return json.loads(self.out, parse_constant=refuse)


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "2000")  # so that a sentence is on one line

    def command(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Ran(stop.value.code or 0, *capsys.readouterr())

    return command


@pytest.fixture
def saved(tmp_path):
    def save(frame=None, name="people.csv"):
        frame, path = applicants() if frame is None else frame, tmp_path / name
        if isinstance(frame, bytes):
            path.write_bytes(frame)
        else:
            write = {".csv": frame.to_csv, ".xlsx": frame.to_excel, ".parquet": frame.to_parquet}
            write[path.suffix](path, index=False)
        return path

    return save


def pytest_configure():
    """Workers and their servers share the cores, so threads within each would only contend."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.browser)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FAIRSHIFT_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"No skip is allowed here: {report.longrepr}"
    return report
