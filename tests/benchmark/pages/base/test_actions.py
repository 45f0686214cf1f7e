import re

import pytest
from django.contrib.auth.models import User

from benchmark.models import Alert, Device, Job, StoredFile, Token
from tests.rig.api import device, plan

WRITES = [
    "jobs/{job.pk}/cancel",
    "jobs/{job.pk}/again",
    "submissions/{job.submission_id}/cancel",
    "submissions/{job.submission_id}/again",
    "devices/maintenance",
    "alerts/{alert.pk}/acknowledge",
    "account/password",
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
    assert strict.get(path, form, follow=True).status_code == 200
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
    first, second = api.submit(plan("one"), plan("two"))["jobs"]
    stranger = account("eve")
    assert "Only user or an admin can cancel it" in read(f"jobs/{first['id']}", client=stranger)
    assert stranger.post(f"/benchmark/jobs/{first['id']}/cancel").status_code == 403
    assert (
        account().post(f"/benchmark/jobs/{first['id']}/cancel", {"back": "//example.com"}).url
        == "/benchmark/queue"
    )
    everything = f"/benchmark/submissions/{Job.objects.first().submission_id}/cancel"
    assert "Cancelled 1 job." in account("root", is_staff=True).post(everything, follow=True).text
    assert [api.job(job["id"])["error"] for job in (first, second)] == [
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
    assert (new.user, new.status, [chosen.hash for chosen in new.devices.all()]) == (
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


@pytest.mark.parametrize("public_url", ["", "http://127.0.0.1"])
@pytest.mark.parametrize("route", WRITES)
def test_a_button_after_a_sign_in_has_ended_leads_back_to_its_page(
    api, reader, settings, route, public_url
):
    settings.AILAB_PUBLIC_URL = public_url
    path = "/benchmark/" + re.sub("{.*}", "1", route)
    refused = reader.post(path, {"back": "/benchmark/devices?q=a"})
    assert "Nothing was changed, because you are not signed in" in refused.text
    assert re.findall('name="next" value="(.*?)"', refused.text) == ["/benchmark/devices?q=a"]
    assert "?next=" not in refused.text

    reader.force_login(User.objects.create_user("ada"))
    assert reader.get(path, follow=True).status_code == 200


def test_an_address_that_only_takes_a_form_leads_to_a_page(account):
    ada = account("ada")
    assert ada.get("/benchmark/tokens/new").url == "/benchmark/tokens"
    assert ada.get("/sign-out").url == "/"
    assert "Sign out" in ada.get("/benchmark/queue").text
    ada.post("/sign-out")
    assert "Sign out" not in ada.get("/benchmark/queue").text


def test_run_again_says_what_it_queued(api, account):
    job = Job.objects.get(pk=api.new_job())
    ada = account("ada")
    text = ada.post(f"/benchmark/jobs/{job.pk}/again", follow=True).text
    assert f"Job {job.pk} was queued again, as job {Job.objects.latest('pk').pk}." in text
    text = ada.post(f"/benchmark/submissions/{job.submission_id}/again", follow=True).text
    assert "Queued 1 job of submission s1 again" in text
