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
