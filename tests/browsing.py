"""A small, made-up memory with one of everything."""

from base64 import b64encode
from datetime import datetime, timedelta

from support import BAKING, CYCLING

from ebbing import Memory, Turn
from ebbing.api.table import Local
from ebbing.core.caller import Caller
from ebbing.core.home import Home
from ebbing.engine.context import Engine

TALKS = {
    "release": (
        "We deploy to staging every Tuesday, after the morning stand-up.",
        "Noted. I will run the staging deploy from the release branch.",
        "The staging deploy failed because the migration locked the orders table.",
        "Running the migration in batches fixed the staging deploy.",
    ),
    "checkout": (
        "The checkout page takes card payments through the payment gateway.",
        "I added a retry to the payment gateway call on the checkout page.",
        "Checkout payments timed out because the gateway certificate had expired.",
        "Refunds for card payments go through the same gateway.",
    ),
}
HANDBOOK = b"# On call\n\nThe pager rotates every Monday.\n\n# Holidays\n\nAsk two weeks ahead.\n"


def encoded(content):
    return b64encode(content).decode()


def days_ago(count):
    return datetime.now() - timedelta(days=count, hours=2)


def stock(home):
    with Memory(home) as memory, Memory(home, project="shop") as shop:
        for number, text in enumerate((*BAKING, *CYCLING)):
            memory.remember(text, at=days_ago(3 + number * 7 % 26))
        for age, (name, texts) in enumerate(TALKS.items()):
            start, roles = days_ago(2 + 4 * age), ("user", "assistant", "user", "user")
            turns = [
                Turn(text, role=roles[n], conversation=name, at=start + timedelta(minutes=n))
                for n, text in enumerate(texts)
            ]
            shop.capture(turns)
        old = shop.remember("Staging runs on port 8100", at=days_ago(21))
        shop.correct(old.id, "Staging runs on port 8300, behind the VPN", at=days_ago(5))
        memory.remember("I like short answers, with the command first", at=days_ago(9), pin=True)
        shop.remember("The database backup runs at 2 am", at=days_ago(12))
        shop.facts.set("database", "PostgreSQL 17", category="stack")
        shop.patterns.write("small-commits", "One change a commit.", description="When committing")
        shop.skills.write("release", "1. Tag the commit\n2. Deploy\n3. Watch the error rate")
        shop.documents.upload("handbook.md", encoded(HANDBOOK))
        engine = Engine(Home.locate(home))
        agent = Local(engine, Caller(project="shop", agent="codex", trust="agent", access="write"))
        agent.call("remember", text="The database backup now runs at 4 am")
        agent.call("directives.add", text="Always run the tests before a commit")
        engine.close()
        memory.sleep()
