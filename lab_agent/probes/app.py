"""Keeps an Android app in the foreground. With the screen off it gets only background cores."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from shlex import quote

from lab_agent.devices.android.apps import APP_NOTE, SCREEN_NOTE, STARTS_APP
from lab_agent.devices.base import DeviceError
from lab_agent.launch.launch import Launch
from lab_agent.probes.sysfs import is_android

_COMPONENT = re.compile(rf"{STARTS_APP.pattern}[^\n;&|]*?[ '\"]([A-Za-z]\w*(?:\.\w+)+)/[\w.$]+")
_IS_OFF = "dumpsys power | grep -qE 'mWakefulness=(Asleep|Dozing|Dreaming)'"
# What undoes a change is written down first. The device runs it when the launch is cleared away,
# even if that is done by the agent after one that died.
_WAKE = f"""
timeout=$(settings get system screen_off_timeout)
case $timeout in
  ''|*[!0-9]*) echo 'settings delete system screen_off_timeout' ;;
  *) echo "settings put system screen_off_timeout $timeout" ;;
esac >{SCREEN_NOTE}
{_IS_OFF} && echo 'input keyevent KEYCODE_SLEEP' >>{SCREEN_NOTE}
settings put system screen_off_timeout 2147483647
for attempt in 1 2 3 4 5; do
  input keyevent KEYCODE_WAKEUP
  wm dismiss-keyguard
  if {_IS_OFF}; then state=off
  elif dumpsys window policy | grep -q '^ *showing=true'; then state=locked
  else state=ready; break
  fi
  sleep 0.3
done
echo "screen: $state"
"""
_OBSTACLES = {
    "screen: off": "Its screen does not stay on",
    "screen: locked": "Its screen is locked",
}


@contextmanager
def foreground_app(launch: Launch) -> Iterator[None]:
    device = launch.context.device
    starts_app = launch.app or STARTS_APP.search(command_text(launch))
    if not (is_android(device) and starts_app):
        yield
        return
    script = f"cd {quote(device.folder)} || exit\n"
    package = measured_app(launch)
    # The lab's own launcher of apps writes this note itself.
    if package and not launch.app:
        script += f"echo {package} >{APP_NOTE}\n"
    _refuse_unless_ready(device.query(script + _WAKE, launch.context.deadline()))
    yield
    # Some makers let adb change no setting, and the screen then goes off by itself.
    answer = device.query(f"{_IS_OFF} && echo 'screen: off'", launch.context.deadline())
    _refuse_unless_ready(answer)


def has_native_program(launch: Launch) -> bool:
    programs = launch.cell.program.values()
    return any(not program.filename.lower().endswith(".apk") for program in programs)


def command_text(launch: Launch) -> str:
    return "\n".join(command.text for command in launch.commands)


def measured_app(launch: Launch) -> str:
    """The package of the recipe's app, or of one that a spec's own commands start.

    An app that only runs beside a native program does not count.
    """
    if launch.app:
        return launch.app
    if not is_android(launch.context.device) or has_native_program(launch):
        return ""
    component = _COMPONENT.search(command_text(launch))
    return component[1] if component else ""


def _refuse_unless_ready(answer: str) -> None:
    for sign, obstacle in _OBSTACLES.items():
        if sign in answer:
            raise DeviceError(
                f"{obstacle}, so Android would keep the app on its background cores. "
                "Set the phone's screen lock to None, and let adb press keys and change settings."
            )
