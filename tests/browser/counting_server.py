"""The dashboard, with a short memory for visitors, writing down how many uploads it holds."""

import gc
import sys
import threading
import time
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFileRec

from fairshift.reading.table import Table
from fairshift_dashboard import keeping
from fairshift_dashboard.server import serve
from fairshift_dashboard.uploads import Upload


def count(answer):
    """Only when the answer is removed, since listing objects upsets a page that is running."""
    while True:
        if not answer.exists():
            held = sum(
                issubclass(type(each), Upload | UploadedFileRec | Table) and each.name == "mine.csv"
                for each in gc.get_objects()
            )
            answer.with_suffix(".new").write_text(str(held))
            answer.with_suffix(".new").replace(answer)
        time.sleep(0.1)


if __name__ == "__main__":
    Path(".streamlit").mkdir()
    Path(".streamlit/config.toml").write_text("[server]\ndisconnectedSessionTTL = 2\n")
    threading.Thread(target=count, args=[Path(sys.argv[1])], daemon=True).start()
    keeping.KEPT_SECONDS = 1
    serve("127.0.0.1", int(sys.argv[2]), open_browser=False)
