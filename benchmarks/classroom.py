"""Thirty visitors on one server, each acting every five seconds, against a lone visitor.

Visitors speak Streamlit's own protocol, since thirty browsers would measure this machine and not
the server. A response is the time from an action to the end of the page's run.
"""

import asyncio
import json
import random
import time

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from benchmarks.measure import print_table
from fairshift_dashboard.lessons.catalogue import LESSONS
from tests.browser.driving import serving

VISITORS, PAUSE, ACTIONS = 30, 5.0, 8
TOOL_PAGES = ("tradeoff", "tradeoff", "audit", "data")
EXAMPLES = ("adult", "compas", "german")


class Visitor:
    def __init__(self, url: str, seed: int) -> None:
        self.url, self.random = url.replace("http", "ws") + "/_stcore/stream", random.Random(seed)
        self.threshold_id, self.errors = "", 0

    async def act(self, page: str, query: str = "") -> float:
        message = BackMsg()
        message.rerun_script.page_name, message.rerun_script.query_string = page, query
        if page == "tradeoff" and self.threshold_id:
            box = message.rerun_script.widget_states.widgets.add(id=self.threshold_id)
            threshold = self.random.randrange(35, 66) / 100
            box.json_value = json.dumps({"second": {"value": threshold}})
        start = time.perf_counter()
        await self.socket.send(message.SerializeToString())
        while True:
            reply = ForwardMsg.FromString(await asyncio.wait_for(self.socket.recv(), 120))
            element = reply.delta.new_element
            if element.bidi_component.id.endswith("-tradeoff"):  # the scrubber's key
                self.threshold_id = element.bidi_component.id
            self.errors += (
                element.HasField("exception") or 'class="fs-refusal"' in element.html.body
            )
            if reply.HasField("script_finished"):
                return time.perf_counter() - start

    async def attend(self, example: str, actions: int, pause: float) -> list[float]:
        """Half of the actions are in the tool, and half in a lesson."""
        await asyncio.sleep(self.random.uniform(0, pause))
        async with connect(
            self.url, subprotocols=["streamlit"], max_size=None, proxy=None
        ) as self.socket:
            await self.act("tradeoff", f"example={example}")
            times = []
            for _ in range(actions):
                await asyncio.sleep(max(pause - sum(times[-1:]), 0))
                if self.random.random() < 0.5:
                    times.append(await self.act(self.random.choice(TOOL_PAGES)))
                else:
                    route = self.random.choice(LESSONS).route
                    times.append(await self.act(route, f"at={self.random.randrange(10)}"))
        return times


async def measure(url: str, server: psutil.Process) -> None:
    rows = []
    for name, count, actions, pause in (
        ("the first, cold", 3, 20, 0.0),
        ("alone", 3, 12, PAUSE),
        (f"{VISITORS} together", VISITORS, ACTIONS, PAUSE),
    ):
        visitors = [Visitor(url, 100 * len(rows) + at) for at in range(count)]
        visits = [each.attend(EXAMPLES[at % 3], actions, pause) for at, each in enumerate(visitors)]
        times = await asyncio.gather(*visits) if count == VISITORS else [await v for v in visits]
        median, slow = (f"{ms:.0f} ms" for ms in 1000 * np.quantile(np.hstack(times), [0.5, 0.95]))
        rows.append(
            [
                name,
                median,
                slow,
                sum(each.errors for each in visitors),
                f"{server.memory_info().rss / 2**20:.0f} MB",
            ]
        )
    print_table(["visitors", "median", "95th percentile", "errors", "server's memory"], rows)


if __name__ == "__main__":
    with serving() as process:
        asyncio.run(measure(process.url, psutil.Process(process.pid)))
