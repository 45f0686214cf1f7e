"""The overview in Chromium, over jobs that a real agent ran."""

from playwright.sync_api import expect

from tests.rig.lab import write_spec


def run_variant(lab, folder, name, latency, accuracy, branch="main"):
    lines = []
    for metric, unit, value in (("latency", "ms", latency), ("top1_accuracy", "", accuracy)):
        fields = f'"type": "NET", "metric": "{metric}", "unit": "{unit}", "value": {value}'
        lines.append(f"echo 'PyTorchObserver {{{fields}}}'")
    budget = {"latency": {"p50": "25 ms"}}
    spec = write_spec(folder, "; ".join(lines), model={"name": f"morning-{name}"}, budget=budget)
    lab.ailab("run", spec, "--branch", branch, status=int(latency > 25))


def test_the_worst_row_leads_to_its_job_and_the_best_variant_to_its_result(lab, page, tmp_path):
    run_variant(lab, tmp_path, "int8", 10, 0.7)
    run_variant(lab, tmp_path, "fp16", 30, 0.6)
    run_variant(lab, tmp_path, "fp16", 20, 0.6, branch="quicker")

    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{lab.url}/benchmark/queue")
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("searchbox").fill("morning")
    page.keyboard.press("Enter")
    rows = page.locator(".overview tbody tr")
    expect(page).to_have_title("morning · Overview · ailab")
    expect(rows).to_contain_text(["morning-fp16", "morning-int8"])
    expect(page.locator(".figure.drawn .point")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    expect(page.get_by_role("link", name="Alerts", exact=True)).to_be_in_viewport(ratio=1)

    rows.get_by_role("link", name="broken").click()
    expect(page.locator("h1")).to_contain_text("morning-fp16")
    page.go_back()
    page.locator("#variants tbody a").click()
    expect(page.locator("main")).to_contain_text("morning-int8")
    page.go_back()

    page.get_by_label("Branch").select_option("quicker")
    page.get_by_role("button", name="Show").click()
    expect(rows).to_contain_text(["20 ms"])
    expect(rows).to_contain_text(["kept"])
