import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from tests.load.seeding import seed
from tests.rig.api import Api, latency

HOSTILE = '</script><img src=x onerror=alert(1)><a href="//x">%{y}&amp;'


@pytest.fixture
def site(live_server, transactional_db):
    return f"{live_server.url}/benchmark/visualize"


def drawn(page):
    expect(page.locator("#visualize[aria-busy], .figure:not(.drawn)")).to_have_count(
        0, timeout=30_000
    )
    return page.locator(".figure.drawn")


def test_filter_chart_sort_and_go_back(site, page):
    seed(600, operators=2)
    page.goto(site)
    expect(drawn(page).locator(".bars .point")).to_have_count(16)

    page.locator("summary", has_text="Model").click()
    page.get_by_role("checkbox", name="resnet50").check()
    page.wait_for_url(f"{site}?model=resnet50")
    page.get_by_role("checkbox", name="mobilenet_v2").check()
    page.wait_for_url(f"{site}?model=mobilenet_v2&model=resnet50")
    expect(page.locator("tbody tr")).to_have_count(40)
    page.keyboard.press("Escape")

    page.get_by_role("link", name="History", exact=True).click()
    expect(drawn(page).locator(".legend")).to_contain_text("Conditions changed")
    page.get_by_role("link", name="Operators", exact=True).click()
    expect(page.locator("tbody tr").first).to_contain_text("block0/")
    page.locator("thead").get_by_role("link", name="p90").focus()
    expect(page.get_by_role("tooltip")).to_contain_text("one sample in ten is larger")
    page.keyboard.press("Enter")
    expect(page.locator("[aria-sort=descending]")).to_have_text("p90")

    page.go_back()
    page.go_back()
    expect(page.locator("tbody tr")).to_have_count(40)
    assert page.url == f"{site}?model=mobilenet_v2&model=resnet50&chart=history"
    page.get_by_text("Rules", exact=True).click()
    page.get_by_role("textbox", name="Rules").fill("p50 > 10 s")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Remove “Rules").click()
    with page.expect_download() as started:
        page.get_by_role("link", name="CSV").click()
    assert len(started.value.path().read_text().splitlines()) == 41


def test_choose_a_branch_and_a_phone_and_find_the_best_batch(site, page, client):
    api = Api(client)
    for branch, serial, slowness in (("main", "S1", 1), ("main", "S2", 2), ("try", "S1", 3)):
        for size, time in ((1, 1000), (8, 2000)):
            result = latency(time * slowness, params={"batch": size})
            api.store(result, branch=branch, device="pixel", device_hash=serial)
    page.goto(f"{site}?device=pixel&chart=history")
    expect(drawn(page).locator(".legend .traces")).to_have_count(6)

    for menu, choice, lines in (("Branch", "main", 4), ("Serial", "S2", 2)):
        page.locator("summary", has_text=menu).click()
        page.get_by_role("checkbox", name=choice, exact=True).check()
        expect(drawn(page).locator(".legend .traces")).to_have_count(lines)
        page.keyboard.press("Escape")
    page.get_by_role("link", name="Ranking").click()
    expect(drawn(page).first).to_contain_text("2 ms (best)")
    expect(drawn(page).last).to_contain_text("2,000 items/s (best)")


def test_names_stay_text_in_every_chart_and_a_phone_needs_no_sideways_scroll(site, page, client):
    for device in (HOSTILE, "pi"):
        result = latency(
            1, 2, 3, net_name=HOSTILE, params={HOSTILE: HOSTILE}, metric=HOSTILE, unit="<b>u</b>"
        )
        Api(client).store(result, device=device, commit=HOSTILE)
    page.set_viewport_size({"width": 375, "height": 800})
    page.goto(site)
    for chart in ("Ranking", "History", "Samples", "Heat map"):
        page.get_by_role("navigation", name="Chart").get_by_text(chart).click()
        expect(drawn(page)).to_contain_text("</script><img src=x")
        expect(page.locator("main img, .figure a")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 375
    expect(drawn(page).locator("svg").first).to_contain_text("2 <b>u</b>")


def test_after_signing_in_a_result_url_fills_as_its_job_ends(site, page, client, settings):
    settings.AILAB_BOUND_TO_LOOPBACK = False
    User.objects.create_user("ada", password="right")
    api = Api(client)
    api.report()
    api.submit(user_identifier="9")
    attempt = api.take()
    page.goto(f"{site}?user_identifier=9")
    page.get_by_label("Name").fill("ada")
    page.get_by_label("Password").fill("right")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No results yet")).to_be_visible()

    api.store(latency(1500), who="agent", attempt=attempt)
    api.finish(attempt)
    expect(page.locator(".headlines")).to_contain_text("1.5 ms", timeout=30_000)
    bar = drawn(page).locator(".bars .point path")
    light = bar.evaluate("bar => bar.style.fill")
    page.emulate_media(color_scheme="dark")
    expect(bar).not_to_have_css("fill", light)
    bar.click(force=True)
    page.wait_for_url("**/benchmark/results/*")
