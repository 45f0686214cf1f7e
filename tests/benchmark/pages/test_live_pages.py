"""What pages do by script, in Chromium. Calls to the API play the agent."""

from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest
from django.test import Client
from playwright.sync_api import expect

from benchmark.models import Job, Token
from tests.rig.api import Api, latency
from tests.rig.browser import click_cross

expect.set_options(timeout=30_000)


@pytest.fixture
def api(transactional_db):
    api = Api(Client())
    api.report()
    return api


@pytest.fixture
def site(live_server, api):
    return f"{live_server.url}/benchmark"


@pytest.fixture
def admin(page, site, account):
    session = account("root", is_staff=True).cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": site}])
    return page


@pytest.mark.parametrize("hangs", [False, True])
def test_a_result_url_says_that_it_is_out_of_date_while_the_server_is_away(api, site, page, hangs):
    def answer(route):
        if not hangs:
            route.abort("connectionrefused")

    api.new_job()
    attempt = api.take()
    page.clock.install()
    page.goto(f"{site}/visualize?user_identifier=s1")
    page.route("**/visualize?*", answer)
    page.clock.run_for(19_000)
    expect(page.get_by_role("status")).to_contain_text("This page is out of date")

    api.finish(attempt)
    page.unroute("**/visualize?*")
    page.clock.run_for(3000)
    expect(page.locator(".progress .badge")).to_have_text("done")
    expect(page.get_by_role("status")).to_have_count(0)
    page.faults[:] = [fault for fault in page.faults if "CONNECTION_REFUSED" not in fault]


@pytest.mark.parametrize("path", ["jobs/{job}", "submission?user_identifier=s1"])
def test_the_second_half_of_a_double_click_on_cancel_runs_nothing_again(api, site, admin, path):
    admin.goto(f"{site}/{path.format(job=api.new_job())}")
    # Animations stand still on the next page, so that it is as new however slow this machine is.
    devtools = admin.context.new_cdp_session(admin)
    cancel = admin.get_by_role("button", name="Cancel")
    cancel.hover()
    devtools.send("Animation.enable")
    devtools.send("Animation.setPlaybackRate", {"playbackRate": 0})
    cancel.click()
    again = admin.get_by_role("button", name="Run again")
    box = again.bounding_box()
    admin.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(again).not_to_be_focused()
    assert [job.status for job in Job.objects.all()] == ["KILLED"]

    devtools.send("Animation.setPlaybackRate", {"playbackRate": 1})
    again.click()
    expect(admin.get_by_role("status")).to_contain_text("again, as")
    assert Job.objects.count() == 2


def test_a_form_that_is_sent_twice_at_once_still_shows_its_token(site, admin):
    admin.goto(f"{site}/tokens")
    admin.get_by_label("Name").fill("laptop")
    admin.locator(".new-token").evaluate(
        "form => { form.requestSubmit(); setTimeout(() => form.requestSubmit(), 20); }"
    )
    expect(admin.locator(".secret")).to_contain_text("AILAB_TOKEN=")
    admin.reload()
    expect(admin.get_by_role("status")).to_contain_text("You already have a token")
    assert Token.objects.filter(name="laptop").count() == 1


def test_the_log_opens_at_the_cause_of_a_crash_live_and_later(api, site, page):
    def shows_cause():
        expect(page.locator("#cause")).to_have_text("out of arena")
        page.locator("#log").scroll_into_view_if_needed()
        expect(page.locator("#cause")).to_be_in_viewport()

    job, attempt = api.new_job(), api.take()
    page.goto(f"{site}/jobs/{job}")
    text = "early\n" * 100 + "\x1b[31mout of arena\x1b[0m\n" + "a later line\n" * 3000
    api.update(attempt, logs=[{"sequence": 0, "text": text}])
    api.finish(attempt, "USER_ERROR", "It crashed.\nThe end of stderr:\n  out of arena")
    shows_cause()
    page.reload()
    shows_cause()


def test_an_open_page_says_that_its_job_is_gone(api, site, page):
    page.goto(f"{site}/jobs/{api.new_job()}")
    Job.objects.all().delete()
    expect(page.get_by_role("alert")).to_contain_text("An admin may have deleted it")
    page.faults[:] = [fault for fault in page.faults if "404" not in fault]


def test_find_keeps_its_text_when_a_choice_is_ticked(api, site, page):
    for number in range(20):
        api.store(latency(1000), device=f"phone-{number}")
    page.goto(f"{site}/visualize?chart=none")
    page.locator("summary", has_text="Device").click()
    menu = page.locator(".menu[open]")
    menu.get_by_placeholder("Find").fill("phone-19")
    menu.get_by_role("checkbox").check()
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(menu.get_by_placeholder("Find")).to_have_value("phone-19")
    expect(menu.get_by_role("checkbox")).to_have_count(1)


@pytest.mark.parametrize("path", ["visualize?chart=none&q=nothing", "devices?q=nothing"])
def test_the_cross_in_a_search_box_ends_the_search(api, site, page, path):
    api.store(latency(1000))
    page.goto(f"{site}/{path}")
    expect(page.locator("tbody tr")).to_have_count(0)
    click_cross(page.locator("input[name=q][type=search]"))
    expect(page.locator("tbody tr")).to_have_count(1)


@pytest.fixture
def phones(api, site, page):
    """The page of results, with one for each of two devices."""
    for device in ("pixel", "galaxy"):
        api.store(latency(1000), device=device)
    page.goto(f"{site}/visualize?chart=none")
    return page


@contextmanager
def slow_server(page):
    """The page of results gets no answer until the block ends."""
    held = []
    is_holding = True

    def hold(route):
        if is_holding:
            held.append(route)
        else:
            route.continue_()

    page.route("**/visualize?*", hold)
    yield
    is_holding = False
    for route in held:
        route.continue_()


def parameters(page):
    expect(page.locator("#visualize[aria-busy]")).to_have_count(0)
    return parse_qs(urlsplit(page.url).query)


def test_choices_that_are_made_faster_than_the_server_answers_all_count(phones):
    with slow_server(phones):
        phones.locator("summary", has_text="Device").click()
        phones.get_by_role("checkbox", name="pixel").check()
        phones.keyboard.press("Escape")
        phones.get_by_role("link", name="History", exact=True).click()
        phones.locator("thead").get_by_role("link", name="p90").click()
    assert parameters(phones) == {"device": ["pixel"], "chart": ["history"], "sort": ["-p90"]}

    # A tab is chosen and taken back, and then a filter is dropped.
    with slow_server(phones):
        phones.get_by_role("link", name="Heat map").click()
        phones.get_by_role("link", name="History", exact=True).click()
        phones.locator("summary", has_text="Device").click()
        phones.get_by_role("checkbox", name="pixel").uncheck()
    assert parameters(phones) == {"chart": ["history"], "sort": ["-p90"]}


def test_typed_text_outlasts_an_answer_and_goes_along_with_a_tab(phones):
    search = phones.locator("#search")
    with slow_server(phones):
        phones.locator("thead").get_by_role("link", name="p90").click()
        search.fill("galaxy")
    assert "q" not in parameters(phones)
    expect(search).to_have_value("galaxy")
    phones.get_by_role("link", name="History", exact=True).click()
    assert parameters(phones) == {"q": ["galaxy"], "chart": ["history"], "sort": ["-p90"]}


def test_a_tab_of_the_devices_takes_the_search_along(site, page):
    page.goto(f"{site}/devices")
    page.get_by_role("searchbox").fill("box")
    page.get_by_role("link", name="1 idle").click()
    page.wait_for_url(f"{site}/devices?status=idle&q=box")


def test_a_mistyped_date_stays_to_be_corrected(phones):
    phones.locator("summary", has_text="Time").click()
    phones.get_by_label("From").fill("2020-01-01")
    until = phones.locator("#until")
    until.fill("2999-13-01")
    until.press("Enter")
    expect(phones.get_by_role("alert")).to_contain_text("2999-13-01")
    expect(until).to_have_value("2999-13-01")
    expect(until).to_be_focused()
    until.fill("2999-12-01")
    until.press("Enter")
    expect(phones.locator("tbody tr")).to_have_count(2)
    expect(phones.locator("#menu-time summary")).to_have_text("Time: 2020-01-01 to 2999-12-01")
    phones.faults[:] = [fault for fault in phones.faults if "400" not in fault]


def test_a_phone_shows_every_cell_of_a_result(api, site, page):
    api.store(latency(1000, net_name="mobilenet_v3_large_224"), device="Pixel-8-Pro-14")
    page.set_viewport_size({"width": 375, "height": 800})
    page.goto(f"{site}/visualize?chart=none")
    for text in ("mobilenet_v3_large_224", "Pixel-8-Pro-14", "latency", "1 ms"):
        cell = page.locator("td", has_text=text).first
        expect(cell).to_be_in_viewport(ratio=1)
    expect(page.locator("td", has_text="latency")).to_have_attribute("data-label", "Metric")
