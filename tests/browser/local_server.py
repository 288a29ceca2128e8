"""The dashboard as a user starts it on their own machine, but with no window opening."""

import sys
import webbrowser

from fairshift_dashboard.server import serve

if __name__ == "__main__":
    webbrowser.open = lambda url: print(f"Opened {url}", flush=True)
    serve("127.0.0.1", int(sys.argv[1]), open_browser=True)
