"""What each screen of the dashboard asks for, timed in a store of 100,000 turns.

A sleep over so many takes hours, so the topics and links are made up: 2,000 topics, of which
the largest has a tenth of all turns, and five links from each turn to others of its topic.
"""

import shutil
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from playwright.sync_api import sync_playwright

from bench import data
from bench.serving import served
from bench.speed import milliseconds, sized
from bench.stores import copied
from ebbing import Memory
from ebbing.store import graph
from ebbing.store.database import column
from ebbing.store.vocabulary import SIMILAR

_TOPICS, _LINKS, _REPEATS = 2_000, 5, 15
_PAGE = 41  # a page, and one more to know if another follows


def make_up_topics(memory: Memory) -> str:
    """Return the largest topic's id. Sizes follow Zipf's law."""
    random = np.random.default_rng(0)
    shares = 1 / np.arange(1, _TOPICS + 1)
    with memory._context().database.write() as connection:
        rows = np.array(column(connection, "SELECT row FROM records"))
        chosen = random.choice(_TOPICS, len(rows), p=shares / shares.sum())
        for number in np.unique(chosen).tolist():
            topic, members = f"{number:032x}", rows[chosen == number].tolist()
            connection.executemany(
                "INSERT INTO topic_members VALUES (?, ?)", [(row, topic) for row in members]
            )
            connection.execute(
                "INSERT INTO topic_words VALUES (NULL, ?, 'name', ?, 0, 24)", (topic, members[0])
            )
            edges = (
                graph.Edge(row, SIMILAR, other, 0.5)
                for place, row in enumerate(members)
                for other in members[place + 1 : place + 1 + _LINKS]
            )
            graph.add(connection, edges)
    return f"{0:032x}"


def print_operations(memory: Memory, topic: str) -> None:
    """Print the median time of each operation."""
    browse, latest = memory.browse, memory.recent(limit=1)[0]
    calls: dict[str, Callable[[], object]] = {
        "A page of records": partial(browse.records, limit=_PAGE),
        "The same, of the largest topic": partial(browse.records, topic=topic, limit=_PAGE),
        "Counts by day": browse.counts,
        "A page of conversations": partial(browse.conversations, limit=_PAGE),
        "A page of topics": partial(memory.topics.all, limit=_PAGE),
        "The graph of 50 topics": partial(browse.graph, limit=50),
        "The graph of the largest topic": partial(browse.graph, topic=topic, limit=50),
        "A record's revisions": partial(browse.revisions, latest.id),
        "A pack's preview": partial(browse.pack, "What did Caroline paint last summer?"),
        "A page of the log": partial(memory.history.log, limit=_PAGE),
    }
    print("| Operation | Median, ms |\n|---|---|")
    for name, call in calls.items():
        median = milliseconds(lambda _, call=call: call(), range(_REPEATS))[0]
        print(f"| {name} | {median:.0f} |", flush=True)


def print_screens(server: dict[str, str], topic: str) -> None:
    """Print the median time from a click until Chromium has drawn the screen."""
    screens = {
        "Browse": ("browse", ".card"),
        "Graph, 50 topics": ("graph", "canvas"),
        "Graph, 150 topics": ("graph?more=1", "canvas"),
        "Graph, 50 records": (f"graph?topic={topic}", "canvas"),
    }
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(server["url"])
        page.get_by_label("Token").fill(server["token"])
        page.keyboard.press("Enter")
        print("| Screen | Median, ms |\n|---|---|")
        for name, (address, drawn) in screens.items():
            times = []
            for _ in range(5):
                page.goto(f"{server['url']}/#/knowledge")
                page.wait_for_selector("main[data-screen=knowledge]")
                began = time.perf_counter()
                page.goto(f"{server['url']}/#/{address}")
                page.wait_for_function("drawn => document.querySelector(drawn)", arg=drawn)
                times.append(time.perf_counter() - began)
            print(f"| {name} | {np.median(times) * 1000:.0f} |", flush=True)


def main() -> None:
    """Print two Markdown tables."""
    parser = data.parser(__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    arguments = parser.parse_args()
    turns = data.background(data.read_cases(arguments.data / "locomo")[:3])
    with copied(sized(turns, [], arguments.size), arguments.work) as memory:
        topic = make_up_topics(memory)
        print_operations(memory, topic)
        print()
        with served(memory) as server:
            print_screens(server, topic)


if __name__ == "__main__":
    main()
