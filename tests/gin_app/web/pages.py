"""Reading and working the browser table, as a person would."""

import contextlib

from playwright.sync_api import expect

from gin_env import records

DESKTOP = {"viewport": {"width": 800, "height": 600}, "reduced_motion": "reduce"}
PHONE = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=30_000)  # As patient as the actions, for a busy machine.


@contextlib.contextmanager
def page_at(browser, url, device, *, may_fail=False):
    """A page that must throw no error and fetch nothing from elsewhere. Its requests `may_fail`."""
    faults = []
    with browser.new_context(**device) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        if not may_fail:
            page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request))
        page.goto(url)
        yield settled(page)
    assert faults == []


def settled(page):
    page.wait_for_selector("#table[aria-busy=false][data-turn=person]", state="attached")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settled(page)


def card(page, name):
    return page.locator(f'.mine [data-card="{name}"]')


def named(page, name):
    return page.get_by_role("button", name=name, exact=True)


def hand(page):
    return " ".join(page.eval_on_selector_all(".mine .card", "all => all.map(c => c.dataset.card)"))


def moves(home):
    (path,) = home.glob("saves/*.gin")
    return [f"{kind} {name}" for _, kind, name in next(records.read(path)).hands[-1].moves]


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def text_at(page, point):
    return page.evaluate(
        "([x, y]) => document.elementFromPoint(x, y).closest('button, p')?.textContent", point
    )


def from_the_menu(page, name):
    press(page, "m")
    named(page, name).click()
    settled(page)


def follow_hints(page, until=("hand_over", "game_over")):
    """Click on whatever each hint marks, up to one of the phases `until`."""
    while (phase := page.get_attribute("#table", "data-phase")) not in until:
        if phase == "hand_over":
            press(page, "n")
            continue
        press(page, "h")
        x, y, is_card = page.evaluate("""() => {
            const hinted = document.querySelector(".offers .hinted, .mine .hinted");
            hinted.scrollIntoView({ block: "nearest" });
            const { left, top } = hinted.getBoundingClientRect();
            return [left + 20, top + 20, "card" in hinted.dataset];
        }""")
        page.mouse.click(x, y, click_count=2 if is_card and phase == "discard" else 1)
        while settled(page).locator("#question").is_visible():
            press(page, "1" if page.locator("#question .way").count() else "y")
