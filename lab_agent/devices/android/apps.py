"""What a launch that starts an Android app leaves behind, and how that is undone."""

import re

STARTS_APP = re.compile(r"\bam +(?:start|instrument)")
# In the launch's folder: the app's package, and shell text that puts the screen back as it was.
APP_NOTE = ".app"
SCREEN_NOTE = ".screen"
# An app is no child of the launch, so ending the launch's processes does not end it.
UNDO = f"""
[ ! -s "$root/job/{APP_NOTE}" ] || am force-stop "$(cat "$root/job/{APP_NOTE}")" >/dev/null 2>&1
[ ! -s "$root/job/{SCREEN_NOTE}" ] || sh "$root/job/{SCREEN_NOTE}" >/dev/null 2>&1"""
