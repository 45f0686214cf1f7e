import re

import pytest

from benchmark.accounts import tokens
from benchmark.models import Alert, Device, Job, StoredFile, Token
from tests.rig.api import device, plan

WRITES = [
    "jobs/{job.pk}/cancel",
    "jobs/{job.pk}/again",
    "submissions/{job.submission_id}/cancel",
    "submissions/{job.submission_id}/again",
    "devices/maintenance",
    "alerts/{alert.pk}/acknowledge",
    "tokens/new",
    "tokens/{token.pk}/revoke",
]


@pytest.mark.parametrize("route", WRITES)
def test_a_write_needs_a_post_an_account_and_the_csrf_token(api, reader, account, route):
    job, alert = (
        Job.objects.get(pk=api.new_job()),
        Alert.objects.create(kind="silent", title="Silent"),
    )
    path = "/benchmark/" + route.format(job=job, alert=alert, token=Token.objects.first())
    form, strict = (
        {"hash": "a", "on": "true", "name": "x"},
        account(is_staff=True, enforce_csrf_checks=True),
    )
    bearer = {"Authorization": f"Bearer {api.token('admin')}"}

    def state():
        return [
            list(model.objects.order_by("pk").values()) for model in (Job, Alert, Device, Token)
        ]

    before = state()
    assert reader.post(path, form).status_code == 403
    assert reader.post(path, form, headers=bearer).status_code == 403
    assert strict.post(path, form).status_code == 403
    assert strict.get(path, form).status_code == 405
    assert state() == before


def test_without_an_account_pages_give_the_command_in_place_of_a_button(api, read, reader):
    job = api.new_job(user_identifier="it's")
    Alert.objects.create(kind="silent", title="Silent")
    for path, command in {
        f"jobs/{job}": f"ailab cancel --job {job}",
        "submission?user_identifier=it's": """ailab cancel --id 'it'"'"'s'""",
        "devices": "ailab devices maintenance HASH",
        "alerts": "ailab alerts acknowledge NUMBER",
        "tokens": "ailab token create NAME",
    }.items():
        assert command in read(path)
        assert "ailab user create NAME" in read(path)
        assert 'method="post"' not in reader.get(f"/benchmark/{path}").text


def test_only_its_owner_or_an_admin_cancels(api, account, read):
    one, two = api.submit(plan("one"), plan("two"))["jobs"]
    stranger = account("eve")
    assert "Only user or an admin can cancel it" in read(f"jobs/{one['id']}", client=stranger)
    assert stranger.post(f"/benchmark/jobs/{one['id']}/cancel").status_code == 403
    assert (
        account().post(f"/benchmark/jobs/{one['id']}/cancel", {"back": "//example.com"}).url
        == "/benchmark/queue"
    )
    everything = f"/benchmark/submissions/{Job.objects.first().submission_id}/cancel"
    assert "Cancelled 1 job." in account("root", is_staff=True).post(everything, follow=True).text
    assert [api.job(job["id"])["error"] for job in (one, two)] == [
        "Cancelled by user.",
        "Cancelled by root.",
    ]


def test_run_again_keeps_the_work_and_its_device_and_a_double_click_runs_it_once(api, account):
    api.report(device(), device("b"))
    job = Job.objects.get(pk=api.new_job(devices=["b"], priority=3, commit="abc", branch="main"))
    # The phone has been upgraded since, so its hash now names a second kind too.
    api.report(device(), device("b"), device("b", "box-2"))
    ada = account("ada")
    answers = [
        ada.post(f"/benchmark/jobs/{job.pk}/again", {"user_identifier": "again"}) for _ in range(2)
    ]
    new = Job.objects.exclude(pk=job.pk).get()
    assert [answer.url for answer in answers] == [f"/benchmark/jobs/{new.pk}"] * 2
    assert (new.plan, new.kind, new.priority, new.commit, new.branch) == (
        job.plan,
        "box",
        3,
        "abc",
        "main",
    )
    assert (new.user, new.status, [one.hash for one in new.devices.all()]) == (
        "ada",
        "QUEUE",
        ["b"],
    )


def test_a_comparison_runs_again_with_a_new_coin(api, account):
    job = api.new_job(plan() | {"control": plan()["cells"], "compare": {"seed": 1, "margin": 0.05}})
    account().post(f"/benchmark/jobs/{job}/again", {"user_identifier": "again"})
    options = Job.objects.exclude(pk=job).get().plan["compare"]
    assert options["margin"] == 0.05
    assert options["seed"] != 1


def test_the_jobs_that_were_not_done_run_again_by_themselves(api, account):
    number = api.submit(plan("good"), plan("bad"))["id"]
    api.finish(api.take())
    api.finish(api.take(), "TIMEOUT")
    account().post(f"/benchmark/submissions/{number}/again", {"unsuccessful": ""})
    assert [job.name for job in Job.objects.filter(status="QUEUE")] == ["bad"]


def test_run_again_names_a_file_that_is_no_longer_kept(api, account):
    job = api.new_job(
        plan(input_files={"x": {"filename": "input.bin", "sha256": api.upload(b"x")}})
    )
    StoredFile.objects.all().delete()
    answer = account().post(f"/benchmark/jobs/{job}/again", follow=True)
    assert "The lab no longer keeps &quot;input.bin&quot;" in answer.text
    assert Job.objects.count() == 1


def test_devices_show_their_health_and_only_an_admin_takes_one_out(api, account, read):
    hot = device(readings={"temperature": 51.2, "battery": 0})
    api.report(hot, device("b", state="quarantined", advice="Check its cable."))
    job = api.new_job()
    api.take()
    assert f"busy Job {job}: tiny good 51 °C 0% " in read("devices")
    assert "quarantined Check its cable. – – " in read("devices?status=quarantined")
    form, admin = {"hash": "a", "on": "true", "reason": "Swollen"}, account("root", is_staff=True)
    assert account().post("/benchmark/devices/maintenance", form).status_code == 403
    assert (
        "one line"
        in admin.post("/benchmark/devices/maintenance", form | {"reason": "a\nb"}, follow=True).text
    )
    admin.post("/benchmark/devices/maintenance", form)
    assert Device.objects.get(hash="a").maintenance == "Swollen"
    admin.post("/benchmark/devices/maintenance", {"hash": "a", "on": "false"})
    assert Device.objects.get(hash="a").maintenance == ""


def test_an_acknowledged_alert_leaves_the_open_ones(account, read):
    alert = Alert.objects.create(kind="change", cause="device", title="Latency rose")
    Alert.objects.create(kind="change", cause="dismissed", title="A false alarm")
    assert "Latency rose worse the device changed" in read("alerts")
    assert "A false alarm" not in read("alerts")
    account("ada").post(f"/benchmark/alerts/{alert.pk}/acknowledge")
    assert "No alert is open" in read("alerts")
    assert "Acknowledged by ada" in read("alerts?show=all")


def test_people_make_and_revoke_only_their_own_tokens(account, read):
    ada, eve = account("ada"), account("eve")
    made = ada.post("/benchmark/tokens/new", {"name": "ada's laptop"})
    assert "no-store" in made.headers["Cache-Control"]
    secret = re.search(r"AILAB_TOKEN=([\w-]+)", made.text)[1]
    token = tokens.find(secret)
    assert (token.user, token.role) == ("ada", "user")
    assert secret not in read("tokens", client=ada)
    assert "ada's laptop" not in read("tokens", client=eve)
    assert eve.post(f"/benchmark/tokens/{token.pk}/revoke").status_code == 404
    assert tokens.find(secret)
    ada.post(f"/benchmark/tokens/{token.pk}/revoke")
    assert not tokens.find(secret)


@pytest.mark.parametrize("role", ["agent", "admin"])
def test_only_an_admin_makes_tokens_of_other_roles(account, role):
    form = {"name": "rack", "role": role}
    assert account().post("/benchmark/tokens/new", form).status_code == 403
    account("root", is_staff=True).post("/benchmark/tokens/new", form)
    assert list(Token.objects.values_list("user", "role")) == [("root", role)]
