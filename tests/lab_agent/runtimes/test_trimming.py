import os
import time

from lab_agent.runtimes import trimming


def test_the_longest_unused_go_but_never_what_the_operator_brought(tmp_path, monkeypatch):
    def add(name, idle_days):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"x" * 100)
        entry = file.parent if "/" in name else file
        os.utime(entry, (0, time.time() - idle_days * 86400))
        return entry

    add("brought.aar", 900)
    for name in ("downloaded.aar", "replaced.aar", "of-used.aar"):
        trimming.set_disposable(add(name, 90), True)
        os.utime(tmp_path / "disposable" / name, (0, 0))
    add("replaced.aar", 80)
    for name, idle_days in [("old", 80), ("later", 70), ("running", 1)]:
        add(f"unpacked/{name}/lib.so", idle_days)
    trimming.note_use(add("unpacked/used-again/lib.so", 800), [tmp_path / "of-used.aar"])

    def left_under(most):
        monkeypatch.setattr(trimming, "MOST_BYTES", most)
        trimming.trim(tmp_path)
        return {path.name for path in [*tmp_path.glob("*.aar"), *tmp_path.glob("unpacked/*")]}

    staying = {"brought.aar", "replaced.aar", "running", "used-again", "of-used.aar"}
    assert left_under(400) == staying | {"later"}
    assert left_under(0) == staying
