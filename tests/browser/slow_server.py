"""The dashboard with slow runs. One that starts while another is under way shows an exception."""

import sys
import threading
import time

from fairshift_dashboard import app
from fairshift_dashboard.server import serve

running = threading.Lock()
show = app.show


def show_slowly():
    assert running.acquire(blocking=False), "two runs at once"
    try:
        time.sleep(1)
        show()
    finally:
        running.release()


if __name__ == "__main__":
    app.show = show_slowly
    serve("127.0.0.1", int(sys.argv[1]), open_browser=False)
