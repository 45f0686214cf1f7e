"""Unpacks a zipped test bundle, puts the model's files into its app, and hands over to xcodebuild."""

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
    plans = list(_PRODUCTS.rglob("*.xctestrun"))
    if len(plans) != 1:
        _refuse(
            f"{args.archive.name} holds {len(plans)} .xctestrun files, not one. "
            "Zip the Products folder that `xcodebuild build-for-testing` leaves."
        )
    apps = sorted(plans[0].parent.glob("*/*.app"))
    if args.resource and not apps:
        _refuse(
            f"{args.archive.name} has no app to put the model into, such as Release-iphoneos/Benchmark.app."
        )
    for app in apps:
        _add_resources(app, args.resource)
        if args.identity:
            sign = [
                "codesign",
                "--force",
                "--preserve-metadata=identifier,entitlements,flags",
                "--sign",
                args.identity,
            ]
            if subprocess.run([*sign, app], check=False).returncode:
                _refuse(
                    f'{app.name} cannot be signed as "{args.identity}". See: security find-identity -v'
                )
    options = [
        "-xctestrun",
        str(plans[0]),
        "-destination",
        f"id={args.udid}",
        "-derivedDataPath",
        "_derived",
    ]
    only = [f"-only-testing:{test}" for test in args.only]
    os.execvp("xcodebuild", ["xcodebuild", "test-without-building", *options, *only])


def _unpack(path: Path) -> None:
    """zipfile makes no links and keeps every name inside the folder."""
    try:
        with zipfile.ZipFile(path) as archive:
            if (
                sum(member.file_size for member in archive.infolist())
                > shutil.disk_usage(".").free / 2
            ):
                _refuse(
                    f"{path.name} would fill more than half of the Mac's free disk when unpacked."
                )
            for member in archive.infolist():
                # Finder and ditto store a file's attributes as ._NAME, which would break an app's signature.
                if not Path(member.filename).name.startswith(
                    "._"
                ) and not member.filename.startswith("__MACOSX/"):
                    os.chmod(archive.extract(member, _PRODUCTS), 0o755)
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        _refuse(
            f"{path.name} cannot be unpacked: {error}. Zip the Products folder of the build again."
        )


def _add_resources(app: Path, resources: list[Path]) -> None:
    for resource in resources:
        (app / _RESOURCES).mkdir(parents=True, exist_ok=True)
        copy = shutil.copytree if resource.is_dir() else shutil.copyfile
        copy(resource, app / _RESOURCES / resource.name)


def _refuse(message: str) -> NoReturn:
    sys.exit(f"ailab error: {message}")


if __name__ == "__main__":
    main()
