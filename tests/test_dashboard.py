"""The dashboard in real Chromium. The tests share a store, so each keeps to its own records."""

import re

import pytest
from browsing import days_ago, encoded
from pages import card, click_node, edit, press, question, told, visit, wordings
from playwright.sync_api import expect
from serving import Served
from support import BAKING, Claude, texts

from ebbing import Memory, NotFoundError, Turn
from ebbing.client import Daemon
from ebbing.core.home import Home

pytest_plugins = ["pages"]

SCREENS = "search", "browse", "graph", "beliefs", "knowledge", "review", "log", "health", "settings"
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


def test_a_link_lets_one_tab_in_and_each_dead_end_names_its_cure(chromium, memory):
    with Served("--no-open", command="dashboard") as server, chromium.new_context() as context:
        first, second = context.new_page(), context.new_page()
        first.goto(server.announced["link"])
        expect(first.get_by_text("Nothing is remembered here yet")).to_be_visible()
        assert "code" not in first.url
        for screen in SCREENS[1:7]:
            first.get_by_role("link", name=screen).first.click()
            expect(first.locator(f"[data-screen={screen}] .empty:not([role])")).to_be_visible()

        second.goto(server.announced["link"])
        expect(second.get_by_role("alert")).to_contain_text("used up")
        second.keyboard.type(server.token("reader", access="read") + "\n")
        press(second.locator("header"), "Add a note")
        told(second, "needs write access")
        memory.tokens.revoke("reader")
        second.get_by_role("link", name="Browse").click()
        expect(second.get_by_role("alert")).to_contain_text("revoked")
        assert server.http.post("/dashboard/restart", headers=server.headers()).status_code == 403

        assert server.stop() == ""
        first.get_by_role("link", name="Health").click()
        expect(first.get_by_role("alert").first).to_contain_text("ebbing dashboard")


def test_typing_shows_hits_with_their_reasons_and_the_pack(page, stocked):
    cue, prompts = "which port is staging on?", stocked.packs.ledger().prompts
    visit(page, "search")
    page.keyboard.type(cue)

    expect(page.locator(".pack pre")).to_contain_text("Staging runs on port 8300")
    expect(page.locator(".results[aria-busy]")).to_have_count(0)
    best = card(page, "")
    expect(best).to_contain_text("port 8300")
    best.get_by_text("Why").click()
    for term in stocked.recall(cue, all_projects=True, limit=20).hits[0].why:
        expect(best.locator(".why ul")).to_contain_text(term)
    expect(page.locator(".beside .card.dim").first).to_contain_text("port 8100")
    assert stocked.packs.ledger().prompts == prompts
    assert "staging" not in page.url

    page.get_by_label("How to search").select_option("exact")
    page.get_by_label("Search your memory").fill("razor")
    expect(wordings(page)).to_have_text([BAKING[4]])


def test_browsing_by_each_shelf_and_by_time(page):
    for shelf, name, within, without in (
        ("topics", "Sourdough", "cast iron pot", "carbon frame"),
        ("conversations", "The checkout page", "Refunds", "orders table"),
        ("documents", "handbook.md", "pager", "Refunds"),
        ("projects", "shop", "Refunds", "carbon frame"),
        ("projects", "Global", "carbon frame", "Refunds"),
        ("kinds", "Skill", "Tag the commit", "pager"),
    ):
        visit(page, f"browse?by={shelf}")
        page.locator(".tile").get_by_role("link", name=name).first.click()
        expect(card(page, within)).to_be_visible()
        expect(card(page, without)).to_have_count(0)

    visit(page, "browse?project=shop")
    page.get_by_label("To", exact=True).fill(f"{days_ago(20):%Y-%m-%d}")
    expect(wordings(page)).to_have_text(["Staging runs on port 8100"])


def test_a_chosen_project_narrows_a_list_which_grows_by_pages(page):
    with Memory(project="parcels") as parcels:
        parcels.capture([Turn(f"Parcel {n} left", conversation="parcels") for n in range(45)])
    visit(page, "browse?conversation=parcels")
    expect(wordings(page)).to_have_count(40)
    press(page, "Show more")
    expect(wordings(page)).to_have_count(45)

    press(page, "Forget this conversation")
    press(question(page), "Forget")
    told(page, "Forgot 45")
    visit(page, "browse?by=conversations")
    expect(page.get_by_text("The checkout page")).to_be_visible()
    page.get_by_label("Project", exact=True).select_option("parcels")
    expect(page.get_by_text("No conversations yet")).to_be_visible()


def test_the_graph_opens_from_a_topic_down_to_a_record(page):
    visit(page, "graph")
    click_node(page, "Sourdough")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Sourdough")
    click_node(page, "I score each")
    expect(page.locator(".drawer .lead")).to_contain_text(BAKING[4])


def test_a_belief_leads_to_its_evidence_and_back(page):
    visit(page, "beliefs")
    belief = card(page, "certificate")
    belief.get_by_text("Evidence").click()
    expect(belief.locator(".card")).to_contain_text("Checkout payments timed out because")

    belief.locator(".wording").first.click()
    page.locator(".drawer .card").first.click()
    expect(page.locator(".drawer .lead")).to_contain_text("timed out because")
    press(page, "Back")
    expect(page.locator(".drawer .lead")).to_contain_text("Learned in sleep")


def test_a_note_is_added_corrected_marked_and_forgotten(page, stocked):
    visit(page, "search")
    press(page, "Add a note")
    page.get_by_label("Note").fill("The piano is tuned in May")
    press(page, "Remember")
    card(page, "piano").click()
    press(page, "Correct")
    page.get_by_label("What is true").fill("The piano is tuned in June")
    press(page, "Save")

    steps = [re.compile("holds.*June"), re.compile("replaced.*May")]
    expect(page.locator(".timeline li")).to_have_text(steps)
    record = stocked.search("piano June")[0]
    assert record.trust == "user"
    for verb, message, marks in (
        ("Pin", "Pinned", (True, False)),
        ("Unpin", "Unpinned", (False, False)),
        ("Fade", "Faded", (False, True)),
        ("Rescue", "Rescued", (False, False)),
    ):
        press(page.locator(".drawer"), verb)
        told(page, message)
        assert (stocked.get(record.id).pinned, stocked.get(record.id).faded) == marks

    press(page.locator(".drawer"), "Forget")
    expect(question(page)).to_contain_text("tuned in June")
    press(question(page), "Forget")
    expect(page.locator("dialog")).to_have_count(0)
    with pytest.raises(NotFoundError):
        stocked.get(record.id)


def test_records_are_faded_and_forgotten_in_bulk(page):
    with Memory(project="attic") as attic:
        for thing in ("A lamp", "Two skis", "Old maps"):
            attic.remember(thing)
        visit(page, "browse?project=attic")
        page.get_by_label("Select: A lamp").check()
        press(page, "Select all shown")
        press(page, "Fade")
        told(page, "Faded 3")
        assert len(attic.browse.records(only="faded", project="attic")) == 3

        for thing in ("A lamp", "Two skis"):
            page.get_by_label(f"Select: {thing}").check()
        press(page, "Forget")
        press(question(page), "Cancel")
        assert len(attic.recent(project="attic", faded=True)) == 3
        press(page, "Forget")
        press(question(page), "Forget")
        expect(wordings(page)).to_have_text(["Old maps"])
        assert texts(attic.recent(project="attic", faded=True)) == ["Old maps"]


def test_a_conflict_is_settled_and_a_directive_approved(page):
    visit(page, "review")
    press(card(page, "4 am"), "This one holds")
    told(page, "Settled")
    press(card(page, "Always run the tests"), "Approve")
    told(page, "Accepted")

    expect(card(page, "backup")).to_have_count(0)
    with Memory(project="shop") as shop:
        assert shop.search('"2 am"')[0].replaced_by
        assert "Always run the tests" in shop.packs.start(conversation="next")


def test_the_log_shows_a_diff_and_reverts(page, stocked):
    kept = stocked.remember("The kettle is copper")
    stocked.capture([Turn(f"Teacup {n} is chipped", conversation="tea") for n in range(5)])
    visit(page, "log")
    changes = page.locator(".changes > li")
    changes.first.get_by_role("link", name="and 2 more").click()
    expect(page.locator("section .effects li")).to_have_count(5)
    page.go_back()
    press(changes.nth(1), "Diff since")
    press(page, "Revert all of this")
    press(question(page), "Revert")
    told(page, "Reverted")
    assert (stocked.search("teacup"), texts(stocked.search("kettle"))) == ([], [kept.text])

    visit(page, "log")
    page.locator(".reverted [data-record]").first.click()
    expect(page.locator(".drawer .lead")).to_contain_text("hidden")
    page.keyboard.press("Escape")
    press(changes.first, "Revert")
    press(question(page), "Revert")
    expect(page.locator(".reverted", has_text="Teacup")).to_have_count(0)
    expect(question(page)).to_have_count(0)
    assert len(stocked.search("teacup")) == 5


def test_facts_patterns_and_skills_are_edited_in_their_own_project(page):
    with Memory(project="boat") as boat:
        boat.facts.set("mooring", "Berth 4", category="harbour")
        for name in ("Ines", "Olav"):
            boat.facts.append("crew", name)
        boat.patterns.write("reefing", "Reef early.", description="In wind")
        boat.skills.write("anchoring", "Drop it.")

        edit(page, "fact", "mooring", "Value", "Berth 4", "Berth 9")
        edit(page, "fact", "Olav", "Value", "Olav", "Odile")
        edit(page, "pattern", "reefing", "Content", "Reef early.", "Reef earlier.")
        edit(page, "skill", "anchoring", "Content", "Drop it.", "Lower it.")

        assert {(f.key, str(f.value), f.category, f.project) for f in boat.facts.all()} == {
            ("mooring", "Berth 9", "harbour", "boat"),
            ("crew", "['Ines', 'Odile']", None, "boat"),
        }
        pattern = boat.patterns.read("reefing")
        assert (pattern.text, pattern.title, pattern.project) == (
            "Reef earlier.",
            "In wind",
            "boat",
        )
        assert boat.skills.read("anchoring").text == "Lower it."
        press(card(page, "anchoring"), "Remove")
        press(question(page), "Remove")
        told(page, "Removed")
        assert boat.skills.all() == []


def test_a_refused_form_keeps_what_was_typed(page):
    visit(page, "knowledge?kind=pattern")
    press(page, "New pattern")
    page.get_by_label("Name").fill("a/b")
    page.get_by_label("Content").fill("Measure twice.")
    press(page, "Save")

    expect(question(page).get_by_role("alert")).to_contain_text("not a path")
    expect(page.get_by_label("Content")).to_have_value("Measure twice.")


def test_dropped_files_are_read_and_can_be_forgotten(page, stocked):
    visit(page, "browse?by=documents")
    dropped = page.evaluate_handle("""() => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([""], "blank.txt"));
        transfer.items.add(new File(["Oolong steeps at 90 °C"], "tea.md"));
        return transfer;
    }""")
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})

    expect(page.locator(".uploads p")).to_contain_text(["no text", "Stored 1 passage"])
    assert texts(stocked.search("oolong")) == ["Oolong steeps at 90 °C"]
    press(page, "Close")
    press(page.locator(".tile", has_text="tea.md"), "Forget")
    press(question(page), "Forget")
    told(page, "Forgot 1")
    assert stocked.search("oolong") == []


def test_pausing_and_the_profile(page, stocked):
    visit(page, "settings")
    press(page.locator(".sidebar"), "Pause")
    expect(page.locator(".banner")).to_contain_text("Paused")
    assert stocked.capture([Turn("A secret")])[0].state == "paused"
    press(page.locator(".banner"), "Resume")
    expect(page.locator(".banner")).to_have_count(0)
    assert stocked.pauses.current() == []

    page.get_by_label("How much a start pack tells").select_option("deep")
    expect(page.get_by_role("button", name="Reset")).to_have_count(1)
    topic = stocked.topics.get("sourdough")
    page.get_by_label("Add a topic").select_option(topic.id)
    expect(page.get_by_role("slider", name=topic.name)).to_have_value("0.5")
    assert stocked.profile.get("wake_depth").value == "deep"
    assert stocked.profile.get("monotropism_depth").value == {topic.id: 0.5}
    for left in (1, 0):
        page.get_by_role("button", name="Reset").first.click()
        expect(page.get_by_role("button", name="Reset")).to_have_count(left)
    assert stocked.profile.get("wake_depth").origin != "set"


def test_health_wakes_and_restarts_the_daemon_and_shows_a_hosts_work(page, ebbing, repository):
    daemon = Daemon(Home.locate())
    visit(page, "health")
    press(page, "Wake")
    told(page, "awake")
    first = daemon.status()["pid"]
    ebbing("setup", "claude", "--yes")
    assert "carbon" in Claude(repository).ask("What is my road bike's frame made of?")

    press(page, "Restart")
    told(page, "restarted")

    assert daemon.status()["pid"] != first
    expect(page.get_by_role("row", name="Claude Code")).to_have_text(
        re.compile("connected(?!.*Never)")
    )
    expect(page.locator(".figures div", has_text="Tokens injected")).to_have_text(
        re.compile("[1-9]")
    )
    daemon.stop()


def test_markup_stays_text_on_every_screen_and_sleep_learns_on_request(page):
    with Memory(project=f"p {MARKUP}", agent=MARKUP) as own:
        said = [f"{MARKUP} the otter {verb}" for verb in ("swims", "dives", "floats", "fishes")]
        said.append(f"The otter left because the {MARKUP} river froze.")
        own.capture([Turn(text, speaker=MARKUP, conversation=MARKUP) for text in said])
        own.facts.set(MARKUP, MARKUP, category=MARKUP)
        own.patterns.write("otters", MARKUP, description=MARKUP)
        own.documents.upload("<img src=x onerror=alert(3)>.txt", encoded(MARKUP.encode()))
        visit(page, "health")
        press(page, "Sleep now")
        expect(page.locator("#toast")).to_contain_text("Slept:", timeout=200_000)
        topic = next(t for t in own.topics.all() if "otter" in " ".join(t.summary))

        shelves = [f"browse?by={by}" for by in ("topics", "conversations", "documents", "projects")]
        lists = ["search", "browse", "knowledge", "knowledge?kind=pattern", "log"]
        for address in (*shelves, *lists, f"graph?topic={topic.id}"):
            visit(page, address)
            expect(page.locator("main")).to_contain_text("<img src=x")
            expect(page.locator("body script, img:not(.brand img)")).to_have_count(0)
        click_node(page, "<img src=x")
        expect(page.locator(".drawer .lead .wording")).to_contain_text(MARKUP)
        visit(page, "search")
        page.keyboard.type("what does the otter do?")
        expect(page.locator(".card:has(.why)").first).to_contain_text(MARKUP)
        expect(page.locator("body script, img:not(.brand img)")).to_have_count(0)
        own.forget(project=f"p {MARKUP}")


def test_the_keyboard_alone_finds_opens_and_pins(page, stocked):
    record = stocked.remember("The tortoise hibernates in November")
    visit(page, "log")
    page.keyboard.press("/")
    expect(page.get_by_label("Search your memory")).to_be_focused()
    page.keyboard.type("tortoise")
    expect(page.locator(".card:has(.why)").first).to_contain_text("November")
    expect(page.locator("[aria-busy]")).to_have_count(0)
    for key in ("ArrowDown", "j", "k", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".drawer .lead")).to_contain_text("November")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)

    expect(page.locator(".drawer").get_by_role("button", name="Unpin")).to_be_focused()
    assert stocked.get(record.id).pinned
    page.keyboard.press("Escape")
    expect(card(page, "tortoise")).to_be_focused()
    page.keyboard.press("3")
    expect(page).to_have_title("Graph · Ebbing")


def test_every_screen_fits_a_phone_and_the_theme_lasts(page):
    page.set_viewport_size({"width": 390, "height": 800})
    for screen in SCREENS:
        visit(page, screen)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, screen

    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_label("Theme").select_option("dark")
    page.reload()
    expect(page.locator("body")).not_to_have_css("background-color", light)
