import re

from django.contrib.auth.models import User

from benchmark.models import Device
from tests.rig.api import device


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


def test_taking_a_device_out_again_keeps_its_reason_unless_another_is_given(api, account):
    def reasons():
        return dict(Device.objects.values_list("hash", "maintenance"))

    api.report(device(), device("b"))
    api.post("devices/maintenance", {"hash": "a", "on": True, "reason": "Swollen"}, who="agent")
    admin = account("root", is_staff=True)
    User.objects.update(is_superuser=True)
    selected = list(Device.objects.values_list("pk", flat=True))
    admin.post("/admin/benchmark/device/", {"action": "take_out", "_selected_action": selected})
    admin.post("/benchmark/devices/maintenance", {"hash": "a", "on": "true", "reason": " "})
    api.post("devices/maintenance", {"hash": "a", "on": True}, who="agent")
    assert reasons() == {"a": "Swollen", "b": "Taken out by root"}

    api.post("devices/maintenance", {"hash": "a", "on": True, "reason": "Sent off"}, who="agent")
    assert reasons()["a"] == "Sent off"


def test_a_search_and_a_state_narrow_all_pages_of_a_large_rack(api, read):
    phones = [device(f"p{n:03}", "phone", facts={"tags": ["Shelf"]}) for n in range(120)]
    api.report(device(), device("sick", "phone", state="quarantined"), *phones)
    last_page = read("devices?q=PHONE&status=idle&page=2")
    assert "All 121 120 idle 1 quarantined" in last_page
    assert re.findall(r"p\d{3}", last_page) == [f"p{n}" for n in range(100, 120)]
    assert "All 1 1 idle" in read("devices?q=shelf+p007")
    assert "No device matches “absent”" in read("devices?q=absent")
