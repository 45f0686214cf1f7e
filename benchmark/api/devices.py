"""The devices of the lab."""

from django.http import HttpResponse
from rest_framework.request import Request

from benchmark.api.endpoint import Endpoint, answer, documented
from benchmark.core.protocol.client_messages import DeviceList, Maintenance, OneDevice
from benchmark.jobs import fleet
from benchmark.models import Role


class Devices(Endpoint):
    @documented("list_devices", DeviceList)
    def get(self, request: Request) -> HttpResponse:
        """Every device that an agent has reported."""
        return answer(DeviceList(devices=fleet.describe(fleet.listed())))


class DeviceMaintenance(Endpoint):
    # Whoever keeps a rack has its agent's token.
    writers = (Role.AGENT,)

    @documented("set_maintenance", DeviceList, Maintenance)
    def post(self, request: Request) -> HttpResponse:
        """Take a device out of service once its job ends, or put it back."""
        devices = fleet.maintain(self.body(Maintenance), self.token.user)
        return answer(DeviceList(devices=fleet.describe(devices)))


class ForgetDevice(Endpoint):
    writers = (Role.AGENT,)

    @documented("forget_device", DeviceList, OneDevice)
    def post(self, request: Request) -> HttpResponse:
        """Stop listing and selecting a device that has left for good. Its results stay."""
        return answer(DeviceList(devices=fleet.forget(self.body(OneDevice).hash)))
