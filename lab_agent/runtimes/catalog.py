"""What each runtime's makers publish, and which of a package's files are its libraries."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from benchmark.core.errors import UserError


class Unpublished(UserError):
    """The makers publish no such build."""


@dataclass(frozen=True)
class MavenRepository:
    default_url: str
    # The environment variable that names a mirror.
    setting: str


MAVEN_CENTRAL = MavenRepository("https://repo.maven.apache.org/maven2", "AILAB_MAVEN_CENTRAL")
GOOGLE_MAVEN = MavenRepository("https://dl.google.com/android/maven2", "AILAB_GOOGLE_MAVEN")


@dataclass(frozen=True)
class Product:
    title: str
    # For devices, where no release is installed on the agent's host.
    default_version: str
    # The main library's name, up to the first dot.
    library: str
    wheel: str
    # Where the wheel has its libraries. The first part is the Python package.
    wheel_folder: str
    repository: MavenRepository
    maven_group: str
    aar: str
    # The GPU's accelerator has an AAR of its own, from some release on.
    gpu_aar: str = ""
    gpu_aar_since: tuple[int, ...] = ()

    def aars(self, version: str, gpu: bool) -> list[str]:
        if gpu and self.gpu_aar and release_numbers(version) >= self.gpu_aar_since:
            return [self.aar, self.gpu_aar]
        return [self.aar]

    def is_main(self, name: str) -> bool:
        return name.startswith(f"{self.library}.")


RUNTIMES = {
    "onnxruntime": Product(
        title="ONNX Runtime",
        default_version="1.32.0",
        library="libonnxruntime",
        wheel="onnxruntime",
        wheel_folder="onnxruntime/capi",
        repository=MAVEN_CENTRAL,
        maven_group="com.microsoft.onnxruntime",
        aar="onnxruntime-android",
    ),
    "litert": Product(
        title="LiteRT",
        default_version="2.4.1",
        library="libLiteRt",
        wheel="ai_edge_litert",
        wheel_folder="ai_edge_litert",
        repository=GOOGLE_MAVEN,
        maven_group="com.google.ai.edge.litert",
        aar="litert",
        gpu_aar="litert-gpu",
        gpu_aar_since=(2, 3, 0),
    ),
}

RELEASE = re.compile(r"[0-9]{1,4}\.[0-9]{1,4}\.[0-9]{1,4}")
_VERSION = re.compile(RELEASE.pattern + r"([.-]?[A-Za-z]{1,10}[0-9]{0,14})?")
_LIBRARY = re.compile(r"lib[\w.+-]{1,100}\.(so[.0-9]{0,20}|dylib)", re.ASCII)
_LANGUAGE_BINDING = re.compile(r"^libpywrap|_jni\.")
_GPU_ACCELERATOR = re.compile(r"libLiteRt(Gpu|ClGl|OpenCl|WebGpu|Vulkan|Metal)Accelerator\.")


def parse_version(text: str) -> str:
    """The release that runtime_version names, or nothing if it is not given."""
    version = text.strip().removeprefix("v")
    # Two parts are not completed, since YAML reads 1.30 as 1.3.
    if text.strip() and not _VERSION.fullmatch(version):
        raise UserError(
            "runtime_version should be a release of three numbers, such as 1.30.0 "
            f'(it is "{text:.60}").'
        )
    return version


def release_numbers(version: str) -> tuple[int, ...]:
    release = RELEASE.match(version)
    if not release:
        return ()
    return tuple(int(number) for number in release[0].split("."))


def libraries_in(folder: str, members: Iterable[str], gpu: bool) -> list[str]:
    """The names of those files of a package's folder that a native program needs."""
    names = set()
    for member in members:
        path = PurePosixPath(member)
        if member != f"{folder}/{path.name}" or not _LIBRARY.fullmatch(path.name):
            continue
        if _LANGUAGE_BINDING.search(path.name):
            continue
        if gpu or not _GPU_ACCELERATOR.match(path.name):
            names.add(path.name)
    return sorted(names)
