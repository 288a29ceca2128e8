"""The dashboard, with a short memory for visitors, writing down how many uploads it holds."""

import gc
import sys
import threading
import time
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFileRec

from fairshift.dashboard.app import serve
from fairshift.dashboard.state import Upload
from fairshift.tables.table import Table


def count(log):
    while True:
        held = sum(
            issubclass(type(each), Upload | UploadedFileRec | Table) and each.name == "mine.csv"
            for each in gc.get_objects()
        )
        with log.open("a") as lines:
            print(held, file=lines)
        time.sleep(0.5)


if __name__ == "__main__":
    Path(".streamlit").mkdir()
    Path(".streamlit/config.toml").write_text("[server]\ndisconnectedSessionTTL = 2\n")
    threading.Thread(target=count, args=[Path(sys.argv[1])], daemon=True).start()
    serve("127.0.0.1", int(sys.argv[2]), open_browser=False)
