"""PostgreSQL beside the embedded store, and pgvector beside the exact scan. Run it when idle.

It starts a PostgreSQL of its own. Every user has a copy of the same real turns, with their real
vectors, written straight into the journal.
"""

import os
import random
import re
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

import numpy as np

from bench import data
from bench.data import Case, Json
from bench.serving import served
from bench.speed import sized
from bench.stores import copied, fresh
from ebbing import Memory, Turn
from ebbing.api.memory import Verbs
from ebbing.core import clock
from ebbing.core.caller import Caller
from ebbing.engine import vector_index
from ebbing.recall import scope
from ebbing.recall.matching import direction
from ebbing.recall.retrieve import reading
from tests.postgres import Postgres, sql

_TEMPLATE, _BUDGET_MB, _WRITERS, _SECONDS = "user-template", 100, 8, 10
_GRAPH_SCANS = "SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname ~ 'hnsw'"
_TUNING = ("shared_buffers=1GB", "maintenance_work_mem=1GB", "max_wal_size=8GB")


@contextmanager
def setting(**values: object) -> Iterator[None]:
    """Have the homes that are opened meanwhile take these settings."""
    with patch.dict(os.environ, {f"EBBING_{name.upper()}": str(v) for name, v in values.items()}):
        yield


def medians(actions: Sequence[Callable[[Json], object]], questions: list[Json]) -> np.ndarray:
    """Return each action's median, in ms. They take turns, so that all meet the same machine."""
    times = np.zeros((len(questions), len(actions)))
    for row, question in enumerate(questions):
        for place, action in enumerate(actions):
            began = time.perf_counter()
            action(question)
            times[row, place] = time.perf_counter() - began
    return np.median(times[len(questions) // 10 :], axis=0) * 1000


def ask(memory: Verbs, question: Json) -> list[str]:
    """Return the ids of a question's hits."""
    return [hit.id for hit in memory.recall(question["text"], now=question["now"]).hits]


def populate(home: Path, case: Case, users: list[str]) -> None:
    """Capture the turns for one user, and give each other a copy of that one's entries."""
    with Memory(home, user=_TEMPLATE) as first:
        first.capture([Turn(**turn) for turn in case.turns])
        store = first._engine.store
        entries = [each for page in store.journal(_TEMPLATE).read({}) for each in page.entries]
        for user in users:
            names = _TEMPLATE.encode(), user.encode()
            store.journal(user).append({key: body.replace(*names) for key, body in entries if body})


def recall_times(home: Path, embedded: Memory, case: Case, users: list[str]) -> None:
    """Print the time of a warm recall, and of a user's first on a node."""
    with Memory(home, user=users[0]) as node:
        here, there = medians([partial(ask, embedded), partial(ask, node)], case.questions)
        print(f"Warm recall p50: embedded {here:.1f} ms, PostgreSQL {there:.1f} ms", end=" ")
        print(f"({there / here:.2f}x)")
        for where in ("new to the node", "on its disk, but not in memory"):
            cold = (Verbs(node._engine, Caller(user=user)) for user in users[1:])
            (first,) = medians([lambda q, cold=cold: ask(next(cold), q)], case.questions[:50])
            print(f"A user's first recall, {where}: {first:.0f} ms ({first / here:.0f}x)")
            node._engine.indexes.clear()


def write_rate(clients: list[dict[str, str]], turns: list[Json], batch: int) -> float:
    """Return the records a second that some clients store at once."""

    def write(client: dict[str, str]) -> int:
        texts = cycle(turn["text"] for turn in random.sample(turns, len(turns)))
        count, end = 0, time.monotonic() + _SECONDS
        with Memory(**client) as memory:
            while time.monotonic() < end:
                count += len(memory.capture([Turn(text) for text in islice(texts, batch)]))
        return count

    began = time.perf_counter()
    with ThreadPoolExecutor(len(clients)) as pool:
        return sum(pool.map(write, clients)) / (time.perf_counter() - began)


def writers(owner: Memory, urls: list[str], users: list[str]) -> list[dict[str, str]]:
    """Return a client for each user, spread over the servers."""
    tokens = (owner.tokens.create(f"writer {user}", user=user).token for user in users)
    return [{"url": url, "token": token} for url, token in zip(cycle(urls), tokens, strict=False)]


def node_memory(owner: Memory, server: dict[str, str], case: Case, users: list[str]) -> None:
    """Print a node's resident memory as it serves more and more users."""
    sizes = []
    for done, (user, question) in enumerate(zip(users, cycle(case.questions), strict=False), 1):
        with Memory(url=server["url"], token=owner.tokens.create(user, user=user).token) as client:
            assert ask(client, question)
            if done in (10, *(len(users) * share // 10 for share in (1, 2, 5, 10))):
                metrics = client._backend._http.get("/metrics").text
                resident = re.search(r"^process_resident_memory_bytes (\S+)", metrics, re.M)
                sizes.append(f"{done:,} users {float(resident[1]) / 1e6:.0f} MB")
    print(f"A node with a budget of {_BUDGET_MB} MB, after " + "; ".join(sizes))


def users(arguments: Json) -> None:
    """Many users of 1,000 records each."""
    cases = data.read_cases(arguments["data"] / "locomo")[:2]
    case = sized(data.background(cases), [q for c in cases for q in c.questions], 1_000)
    names = [f"user-{number}" for number in range(arguments["users"])]
    with ExitStack() as stack:
        embedded = stack.enter_context(copied(case, arguments["work"]))
        alone = stack.enter_context(served(embedded))
        url, folder = stack.enter_context(Postgres(*_TUNING)).create(), stack.enter_context(fresh())
        (folder / "key").write_text(os.urandom(32).hex())
        in_force = {"store": url, "store_key_file": folder / "key", "users_memory_mb": _BUDGET_MB}
        stack.enter_context(setting(**in_force))
        populate(folder / "first", case, names)
        sql(url, "VACUUM ANALYZE")
        sql(url, "CHECKPOINT")
        ((size,),) = sql(url, "SELECT pg_database_size(current_database())")
        print(f"{len(names) * 1_000:,} records of {len(names):,} users: {size / 1e9:.1f} GB")
        recall_times(folder / "library", embedded, case, names)
        owners = [stack.enter_context(Memory(folder / name)) for name in ("one", "two")]
        nodes = [stack.enter_context(served(owner)) for owner in owners]
        node_memory(owners[0], nodes[0], case, names)
        here = writers(embedded, [alone["url"]], names[:_WRITERS])
        there = writers(owners[0], [node["url"] for node in nodes], names[:_WRITERS])
        for batch in (1, 50):
            one, other = (write_rate(clients, case.turns, batch) for clients in (here, there))
            print(
                f"{_WRITERS} clients, {batch} a request: embedded {one:.0f} records a second, "
                f"two nodes on PostgreSQL {other:.0f} ({other / one:.2f}x)",
                flush=True,
            )


def sentences(cases: Sequence[Case], count: int) -> list[Json]:
    """Return so many distinct sentences, each as a turn of its conversation."""
    found: dict[str, Json] = {}
    for turn in data.background(cases):
        for number, text in enumerate(re.split(r"(?<=[.!?])\s+|\n+", turn["text"])):
            if 5 <= len(text.split()) <= 25:
                found.setdefault(text, turn | {"text": text, "key": f"{turn['key']}/{number}"})
    return list(found.values())[:count]


def kept_of_exact(exact: Memory, indexed: Memory, question: Json, among: scope.Scope) -> float:
    """Return the share of the exact scan's ten nearest vectors that the index gives as well."""
    with reading(exact._context(), among) as reader:
        passing = scope.passing(reader.connection, reader.snapshot, Caller(), among, reader.seen)
        sought = direction(reader.snapshot, reader.cue(question["text"], clock.now()))
        parts = reader.snapshot.parts
        best = np.argsort(-np.where(passing[parts.owner], parts.cosines(sought), -1))[:10]
    with reading(indexed._context(), among) as reader:
        found = reader.finder(reader.snapshot, sought, passing, 320)
    return float(np.isin(best, [] if found is None else found).mean())


def pgvector(arguments: Json) -> None:
    """One user with many records, all different."""
    cases = data.read_cases(arguments["data"] / "longmemeval")
    questions = [question for case in cases for question in case.questions]
    case = Case("sentences", sentences(cases, arguments["records"]), questions)
    with copied(case, arguments["work"]) as exact, Postgres(*_TUNING) as postgres:
        url = postgres.create()
        with setting(vector_index=url), Memory(exact._engine.home.path) as indexed:
            began = time.perf_counter()
            count = vector_index.rebuild(indexed._context())
            seconds = time.perf_counter() - began
            print(f"{len(case.turns):,} records: {count:,} vectors indexed in {seconds:.0f} s")
            for name, among in (("all", scope.Scope()), ("the user's", scope.Scope(role="user"))):
                kept = np.mean([kept_of_exact(exact, indexed, each, among) for each in questions])
                print(f"Of the exact scan's top 10 among {name} records, pgvector keeps {kept:.3f}")
            same = [len({*ask(exact, each)} & {*ask(indexed, each)}) / 10 for each in questions]
            here, there = medians([partial(ask, exact), partial(ask, indexed)], questions)
            print(f"Of recall's top 10 it keeps {np.mean(same):.3f}")
            print(
                f"Recall p50: in RAM {here:.0f} ms, pgvector {there:.0f} ms ({there / here:.1f}x)"
            )
            for name, memory in (("in RAM", exact), ("with pgvector", indexed)):
                with memory._context().read_indexed() as (_, snapshot):
                    print(f"The user's index {name}: {snapshot.bytes_held / 1e6:.0f} MB")
        ((scans,),) = sql(url, _GRAPH_SCANS)
        print(f"The HNSW graph was used {scans} times")


def main() -> None:
    """Print each part's figures."""
    parser = data.parser(__doc__)
    parser.add_argument("--users", type=int, default=1_000)
    parser.add_argument("--records", type=int, default=200_000, help="for `pgvector`")
    data.run_parts(parser, {"users": users, "pgvector": pgvector})


if __name__ == "__main__":
    main()
