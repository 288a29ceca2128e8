"""The parts of an address that both the server and the pages must know."""

from importlib.metadata import version

DOWNLOAD_ROUTE = "/download/{token}"
PLOTLY_ROUTE = f"/assets/plotly-{version('plotly')}.min.js"
LINK_PARAMETER = "open"  # it holds the key, in the link that is printed at the start
