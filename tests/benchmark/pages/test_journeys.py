"""People's journeys in Chromium, through a real server and agent."""

import re
import shlex

import pytest
from playwright.sync_api import expect

from ailab.client.remote import Client
from ailab.examples import onnx_model
from benchmark.core.errors import AilabError
from tests.rig.browser import watched_page
from tests.rig.lab import SAMPLE, write_spec

HOSTILE = """"'></script><img src=x onerror=alert(1)>"""
PASSWORD = "a long way from common"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def session(lab, chromium):
    """The cookies of an admin."""
    lab.ailab("user", "create", "pages-admin", "--admin", input=PASSWORD)
    with watched_page(chromium) as page:
        page.goto(f"{lab.url}/sign-in?next=/benchmark/tokens")
        page.get_by_label("Name").fill("pages-admin")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("heading", name="Your tokens")).to_be_visible()
        return page.context.cookies()


@pytest.fixture
def admin(page, session):
    page.context.add_cookies(session)
    return page


def test_the_slowest_layer_of_a_real_model_is_one_click_from_its_submission(lab, page):
    report = lab.json("run", onnx_model("shufflenet"), "--set", "iter=5", "--set", "warmup=1")
    operators = [result for result in report["jobs"][0]["results"] if result["scope"] == "operator"]
    slowest = max(operators, key=lambda result: result["p50"])

    page.goto(f"{lab.url}/benchmark/submission?user_identifier={report['user_identifier']}")
    page.get_by_role("link", name="Model graph").first.click()
    expect(page.locator(".graph-summary")).to_contain_text(f"{len(operators)} operators took")
    expect(page.locator(".graph-summary")).to_contain_text("All of that time is placed")
    expect(page.locator(".graph-details")).to_contain_text(slowest["type"])

    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{lab.url}/benchmark/results/{operators[40]['id']}")
    # Its samples, their histogram, the launch's timeline and that of the operators.
    expect(page.locator(".figure.drawn")).to_have_count(4)
    page.get_by_role("link", name="Show on the model graph").click()
    own_node = operators[40]["facts"]["nodes"][0]["name"]
    expect(page.locator(".graph-details h3")).to_contain_text(own_node)
    expect(page.locator(".graph-details")).to_contain_text(operators[40]["type"])
    expect(page.locator(".graph-node.graph-selected")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_job_is_followed_live_then_run_again_and_cancelled_and_its_names_stay_text(
    lab, admin, tmp_path
):
    page, gate = admin, tmp_path / "gate"
    waiting = f"until [ -e {gate} ]; do sleep 0.05; done; rm {gate}"
    command = (
        f"echo {shlex.quote(HOSTILE)}; {waiting}; "
        f"printf '\\033[31m%s\\n' {shlex.quote(HOSTILE)} | tr x y; {SAMPLE}"
    )
    spec = write_spec(tmp_path, command, model={"name": HOSTILE}, timeout=60)
    job = lab.json("run", spec, "--id", HOSTILE, "--no-wait")["jobs"][0]["id"]

    page.goto(f"{lab.url}/benchmark/jobs/{job}")
    expect(page.locator("h1")).to_contain_text(HOSTILE)
    expect(page.locator("h1 .badge")).to_have_text("running")
    page.get_by_role("link", name="submission").focus()
    gate.touch()
    expect(page.locator("#log")).to_contain_text(
        re.compile("^" + re.escape(HOSTILE.replace("x", "y")), re.MULTILINE)
    )
    expect(page.locator("h1 .badge")).to_have_text("done")
    expect(page.locator(".headlines")).to_contain_text("7 us")
    expect(page.get_by_role("link", name="submission")).to_be_focused()

    page.get_by_role("button", name="Run again").click()
    expect(page.locator("h1 .badge")).to_have_text("running")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#error")).to_have_text("Cancelled by pages-admin.")
    expect(page.locator("#attempts .badge")).to_have_text("cancelled")

    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{lab.url}/benchmark/queue")
    for link in (HOSTILE, f"{job} {HOSTILE}", "latency"):
        page.get_by_role("link", name=link, exact=True).click()
        expect(page.locator("h1")).to_contain_text(HOSTILE)
        expect(page.locator("main img")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_real_comparison_leads_from_its_verdict_to_the_operator_on_the_graph(lab, page, tmp_path):
    def sample(name, value):
        fields = f'"type": "{name}", "metric": "latency", "unit": "us"'
        return f"""echo 'PyTorchObserver {{{fields}, "value": '{value}'}}'"""

    spec = write_spec(
        tmp_path, "; ".join([sample("NET", "1{n}0"), sample("conv", "{n}0"), sample("relu", "100")])
    )
    lab.ailab("compare", spec, "--control-set", "n=10", "--treatment-set", "n=65", status=1)
    page.goto(f"{lab.url}/benchmark/compare")
    page.get_by_role("link", name="slower +50.0%").first.click()
    expect(page.locator(".figure.drawn .point")).to_have_count(20)
    page.get_by_role("link", name="Model graph").click()
    expect(page.locator(".graph-node.graph-slower")).to_contain_text("conv")
    expect(page.locator(".graph-node.graph-unchanged")).to_contain_text("relu")


def test_a_live_log_keeps_only_its_end_in_the_page(lab, page, tmp_path):
    gate = tmp_path / "gate"
    spec = write_spec(
        tmp_path, f"until [ -e {gate} ]; do sleep 0.05; done; seq 200000; {SAMPLE}", timeout=60
    )
    page.goto(f"{lab.url}/benchmark/jobs/{lab.json('run', spec, '--no-wait')['jobs'][0]['id']}")
    expect(page.locator("#log-cut")).to_be_hidden()
    gate.touch()
    expect(page.locator("h1 .badge")).to_have_text("done")
    expect(page.locator("#log")).to_contain_text("199999 200000")
    expect(page.locator("#log-cut")).to_be_visible()
    assert len(page.locator("#log").text_content()) <= 200_000


def test_a_token_made_on_the_page_works_until_it_is_revoked(lab, admin):
    admin.goto(f"{lab.url}/benchmark/tokens")
    admin.get_by_label("Name").fill("laptop")
    admin.keyboard.press("Enter")
    client = Client(lab.url, admin.locator(".secret").inner_text().rpartition("=")[2])
    assert client.whoami().name == "pages-admin"
    admin.get_by_role("button", name="Revoke laptop").click()
    expect(admin.get_by_role("status")).to_have_text('"laptop" is revoked.')
    with pytest.raises(AilabError, match="revoked"):
        client.whoami()


def test_a_submission_waits_for_a_device_in_maintenance_and_goes_on_once_it_is_back(
    lab, admin, tmp_path
):
    rack, watching = admin, admin.context.new_page()
    (device,) = [device for device in lab.client.devices() if device.agent == "agent"]
    try:
        rack.goto(f"{lab.url}/benchmark/devices?q={device.hash}")
        rack.get_by_label("Reason").fill("New fan")
        rack.keyboard.press("Enter")
        expect(rack.get_by_role("cell", name="New fan")).to_be_visible()
        identifier = lab.json("run", write_spec(tmp_path), "--no-wait")["user_identifier"]
        watching.goto(f"{lab.url}/benchmark/submission?user_identifier={identifier}")
        expect(watching.locator("#jobs")).to_contain_text("its device is in maintenance")
        queue = admin.context.new_page()
        queue.goto(f"{lab.url}/benchmark/queue")
        expect(queue.locator("#waiting")).to_contain_text(identifier)
        rack.get_by_role("button", name="Put back").click()
        expect(watching.locator("#results")).to_contain_text("7 us")
        expect(queue.locator("#ended")).to_contain_text(identifier)
    finally:
        # Other tests share this device.
        Client(lab.url, lab.token("agent")).set_maintenance(device.hash, False, None)
