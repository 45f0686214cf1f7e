"""The platforms that lab.toml and --platform may name, each with the class that serves it."""

# `lab_agent.devices.open_platform` imports a class only when it is asked for, so that a run on the
# host does not wait for adb's and ssh's libraries to load.
PLATFORMS = {
    "host": "lab_agent.devices.host.device:HostPlatform",
    "android": "lab_agent.devices.android.device:AndroidPlatform",
    "ssh": "lab_agent.devices.ssh.device:SshPlatform",
    "ios": "lab_agent.devices.ios.device:IosPlatform",
}
