from benchmark.models import Alert


def test_an_acknowledged_alert_leaves_the_open_ones(account, read):
    alert = Alert.objects.create(kind="change", cause="device", title="Latency rose")
    Alert.objects.create(kind="change", cause="dismissed", title="A false alarm")
    assert "Latency rose worse the device changed" in read("alerts")
    assert "A false alarm" not in read("alerts")
    account("ada").post(f"/benchmark/alerts/{alert.pk}/acknowledge")
    assert "No alert is open" in read("alerts")
    assert "Acknowledged by ada" in read("alerts?show=all")
