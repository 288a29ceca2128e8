"""The dashboard as a user starts it on their own machine, but with no window opening."""

import sys

from streamlit import cli_util

from fairshift_dashboard.app import serve

if __name__ == "__main__":
    cli_util.open_browser = lambda url: None
    serve("127.0.0.1", int(sys.argv[1]), open_browser=True)
