import pytest
from playwright.sync_api import expect

from benchmark.graphs.drawing import draw
from benchmark.graphs.timing import Timing
from tests.benchmark.graphs.models import graph_of, node, residual_graph
from tests.benchmark.graphs.page import browser_and_site
from tests.rig.browser import CHROMIUM, click_cross
from tests.rig.needs import need

GRAPH = residual_graph(12)
TIMES = {"block9/left": 5000, "block2/conv1": 2500}
TIMINGS = [
    Timing(name=n.name, op_type=n.op_type, time=TIMES.get(n.name, 10)) for n in GRAPH.nodes[2:]
]
DRAWING = draw(GRAPH, [*TIMINGS, Timing(name="copy to device", time=40)])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    need(CHROMIUM, "Chromium is not installed")
    with browser_and_site(tmp_path_factory.mktemp("site")) as opened:
        yield opened


@pytest.fixture
def show(site):
    browser, publish = site
    errors = []
    page = browser.new_page(has_touch=True)
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))

    def show(drawing):
        page.goto(publish(drawing))
        return page

    yield show
    page.close()
    assert errors == []


def selected(page):
    return page.locator(".graph-details h3")


def box(page):
    return page.locator(".graph-node.graph-selected rect").bounding_box()


def middle(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_it_opens_on_the_hottest_operator_and_the_mouse_moves_about(show):
    page = show(DRAWING)
    expect(page.locator(".graph-node")).to_have_count(62)
    expect(page.locator(".graph-node.graph-heat-4 .graph-time")).to_have_text("5 ms")
    expect(selected(page)).to_have_text("block9/left")

    start = box(page)
    x, y = middle(start)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 50, y + 30, steps=2)
    page.mouse.up()
    assert middle(box(page)) == pytest.approx((x + 50, y + 30), abs=1)
    page.mouse.wheel(0, -200)
    expect(page.locator(".graph-canvas > g[transform$='scale(1)']")).to_have_count(0)
    assert box(page)["width"] > 1.5 * start["width"]
    assert middle(box(page)) == pytest.approx((x + 50, y + 30), abs=2)

    page.locator(".graph-node", has_text="block9/concat").click()
    expect(page.locator(".graph-details")).to_contain_text("block9/right")
    page.get_by_role("button", name="Fit").click()
    assert box(page)["width"] < start["width"] / 4
    page.get_by_role("button", name="block2/conv1").click()
    expect(selected(page)).to_have_text("block2/conv1")
    page.get_by_role("button", name="Hottest").click()
    assert box(page) == pytest.approx(start, abs=1)
    page.get_by_text("1 operator not placed").click()
    expect(page.get_by_role("cell", name="copy to device")).to_be_visible()


def test_hottest_goes_down_the_ranking_and_a_search_stays_until_its_cross(show):
    page = show(DRAWING)
    search = page.get_by_role("searchbox")
    search.fill("concat")
    for name in ("block9/left", "block2/conv1"):
        page.get_by_role("button", name="Hottest").click()
        expect(selected(page)).to_have_text(name)
    page.goto("about:blank")
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(search).to_have_value("concat")
        expect(page.locator(".graph-faded")).to_have_count(50)
    click_cross(search)
    expect(search).to_have_value("")
    expect(page.locator(".graph-faded")).to_have_count(0)


def test_the_keyboard_alone_finds_and_walks_the_graph(show):
    page = show(DRAWING)
    page.keyboard.press("Tab")
    page.keyboard.type("MAXP")
    page.keyboard.press("Enter")
    expect(page.locator(".graph-found")).to_have_text("2 of 12")
    for _ in range(5):
        page.keyboard.press("Tab")
    for key, name in [
        ("ArrowLeft", "block1/left"),
        ("ArrowDown", "block1/concat"),
        ("Home", "x"),
        ("h", "block9/left"),
        ("h", "block2/conv1"),
        ("ArrowUp", "block1/add"),
        ("End", "block11/add"),
    ]:
        page.keyboard.press(key)
        expect(selected(page)).to_have_text(name)
    page.keyboard.type("/nothing")
    expect(page.locator(".graph-found")).to_have_text("No match")


def test_it_fits_a_phone_and_two_fingers_zoom(show):
    page = show(DRAWING)
    page.set_viewport_size({"width": 360, "height": 740})
    page.get_by_role("button", name="Hottest").tap()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    start = box(page)
    x, y = middle(page.locator(".graph-canvas").bounding_box())
    touch = page.context.new_cdp_session(page)
    for kind, reach in [("touchStart", 30), ("touchMove", 60), ("touchEnd", 0)]:
        fingers = (
            [{"x": x, "y": y - reach, "id": 0}, {"x": x, "y": y + reach, "id": 1}] if reach else []
        )
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    expect(
        page.locator(".graph-canvas > g[transform*='scale(2'], g[transform*='scale(1.99']")
    ).to_have_count(1)
    assert box(page)["width"] == pytest.approx(2 * start["width"], rel=0.05)


def test_names_stay_text_and_a_change_has_its_word(show):
    name = '"></script><img/src=x/onerror=alert(1)>'
    timings = [
        Timing(name=text, op_type="<b>", time=30, change=0.5, verdict="slower")
        for text in (name, name * 2)
    ]
    page = show(draw(graph_of(node(name, "<b>", "x")), timings))
    expect(selected(page)).to_have_text(name)
    expect(page.locator("img, b")).to_have_count(0)
    expect(page.locator(".graph-node.graph-slower .graph-remark")).to_have_text("+50.0% slower")


def test_long_labels_never_run_into_the_figures_beside_them(show):
    page = show(draw(None, [Timing(name="W" * 90, op_type="DEPTHWISE_CONV_2D" * 2, time=123_456)]))
    for label, figure in [("type", "time"), ("name", "remark")]:
        left, right = (page.locator(f".graph-{part}").bounding_box() for part in (label, figure))
        assert 50 < left["width"] < right["x"] - left["x"]
