"""Unpacks a zipped test bundle, adds the model's files to its app, and starts xcodebuild."""

import argparse
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import NoReturn

_PRODUCTS = Path("_bundle")
# Where ExecuTorch's benchmark app looks for models that were added after it was built.
_RESOURCES = "aatp/data"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("udid")
    parser.add_argument("--resource", type=Path, action="append", default=[])
    parser.add_argument("--only", action="append", default=[])
    parser.add_argument("--identity")
    args = parser.parse_args()

    _unpack(args.archive)
    plan = _test_plan(args.archive)
    apps = sorted(plan.parent.glob("*/*.app"))
    if args.resource and not apps:
        _refuse(
            f"{args.archive.name} has no app to put the model into, "
            "such as Release-iphoneos/Benchmark.app."
        )
    for app in apps:
        _add_resources(app, args.resource)
        if args.identity:
            _sign(app, args.identity)

    command = ["xcodebuild", "test-without-building", "-xctestrun", str(plan)]
    command += ["-destination", f"id={args.udid}", "-derivedDataPath", "_derived"]
    command += [f"-only-testing:{test}" for test in args.only]
    os.execvp("xcodebuild", command)


def _unpack(path: Path) -> None:
    """zipfile makes no links and keeps every name inside the folder."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > shutil.disk_usage(".").free / 2:
                _refuse(
                    f"{path.name} would fill more than half of the Mac's free disk when unpacked."
                )
            for member in archive.infolist():
                if not _is_finder_metadata(member.filename):
                    os.chmod(archive.extract(member, _PRODUCTS), 0o755)
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        _refuse(
            f"{path.name} cannot be unpacked: {error}. Zip the Products folder of the build again."
        )


def _is_finder_metadata(name: str) -> bool:
    """Finder and ditto store a file's attributes as ._NAME, which breaks an app's signature."""
    return Path(name).name.startswith("._") or name.startswith("__MACOSX/")


def _test_plan(archive: Path) -> Path:
    plans = list(_PRODUCTS.rglob("*.xctestrun"))
    if len(plans) != 1:
        _refuse(
            f"{archive.name} holds {len(plans)} .xctestrun files, not one. "
            "Zip the Products folder that `xcodebuild build-for-testing` leaves."
        )
    return plans[0]


def _add_resources(app: Path, resources: list[Path]) -> None:
    folder = app / _RESOURCES
    for resource in resources:
        folder.mkdir(parents=True, exist_ok=True)
        if resource.is_dir():
            shutil.copytree(resource, folder / resource.name)
        else:
            shutil.copyfile(resource, folder / resource.name)


def _sign(app: Path, identity: str) -> None:
    keep = "--preserve-metadata=identifier,entitlements,flags"
    signing = subprocess.run(["codesign", "--force", keep, "--sign", identity, app], check=False)
    if signing.returncode:
        _refuse(f'{app.name} cannot be signed as "{identity}". See: security find-identity -v')


def _refuse(message: str) -> NoReturn:
    sys.exit(f"ailab error: {message}")


if __name__ == "__main__":
    main()
