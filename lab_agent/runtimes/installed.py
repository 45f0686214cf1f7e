"""The libraries of the wheels that are installed beside the lab, used where they lie."""

import base64
import hashlib
from importlib.metadata import Distribution, PackagePath
from importlib.util import find_spec
from pathlib import Path

from lab_agent.runtimes.catalog import RUNTIMES, libraries_in
from lab_agent.runtimes.library import Library, Runtime


def installed(name: str, gpu: bool = False) -> Runtime | None:
    """None if the runtime's package is not installed, or came without its library."""
    package = RUNTIMES[name].wheel_folder.partition("/")[0]
    module = find_spec(package)
    if not module or not module.origin:
        return None

    site_packages = Path(module.origin).parent.parent
    # Several wheels give the same package, such as onnxruntime and onnxruntime_gpu.
    for metadata in sorted(site_packages.glob(f"{package}*.dist-info"), reverse=True):
        runtime = _of_wheel(name, metadata, gpu)
        if runtime:
            return runtime
    return None


def _of_wheel(name: str, metadata: Path, gpu: bool) -> Runtime | None:
    product = RUNTIMES[name]
    records = {str(record): record for record in Distribution.at(metadata).files or ()}
    main = None
    beside = []
    for filename in libraries_in(product.wheel_folder, records, gpu):
        member = f"{product.wheel_folder}/{filename}"
        path = metadata.parent / member
        if not path.is_file():
            continue
        library = Library(filename, path, _sha256(path, records[member]))
        if product.is_main(filename):
            main = library
        else:
            beside.append(library)
    if not main:
        return None

    wheel, _, version = metadata.stem.partition("-")
    return Runtime(name, version, main, tuple(beside), f"the installed {wheel} {version}")


def _sha256(path: Path, record: PackagePath) -> str:
    """The installer's record of the sum saves reading the file for every job."""
    if record.hash and record.hash.mode == "sha256" and record.size == path.stat().st_size:
        return base64.urlsafe_b64decode(f"{record.hash.value}=").hex()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
