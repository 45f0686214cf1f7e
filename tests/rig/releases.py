"""Made-up releases of runtimes, and a web server that is laid out as their makers' are."""

import hashlib
import os
import struct
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

_MACHINES = {"x86_64": 62, "arm64": 183}
_GROUPS = {
    "onnxruntime-android": "com/microsoft/onnxruntime",
    "litert": "com/google/ai/edge/litert",
    "litert-gpu": "com/google/ai/edge/litert",
}


def shared_library(processor="arm64", libc="libc.so", code=b"code"):
    """An ELF library that a reader accepts: a header, two segments, and one needed library."""
    dynamic_at = 64 + 2 * 56
    strings_at = dynamic_at + 3 * 16
    dynamic = struct.pack("<6Q", 1, 1, 5, strings_at, 0, 0)
    body = dynamic + f"\0{libc}\0".encode() + code
    size = dynamic_at + len(body)
    header = struct.pack("<16sHH", b"\x7fELF\2\1\1", 3, _MACHINES[processor])
    header += struct.pack("<IQQQI6H", 1, 0, 64, 0, 0, 64, 56, 2, 64, 0, 0)
    load = struct.pack("<II6Q", 1, 5, 0, 0, 0, size, size, 4096)
    dynamic_segment = struct.pack("<II6Q", 2, 6, dynamic_at, dynamic_at, dynamic_at, 48, 48, 8)
    return header + load + dynamic_segment + body


def write_zip(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def onnxruntime_aar(code=b"code"):
    members = {"AndroidManifest.xml": "<manifest/>", "classes.jar": "", "headers/api.h": ""}
    for abi, processor in (("arm64-v8a", "arm64"), ("x86_64", "x86_64")):
        members[f"jni/{abi}/libonnxruntime.so"] = shared_library(processor, code=code)
        members[f"jni/{abi}/libonnxruntime4j_jni.so"] = shared_library(processor)
    return members


def onnxruntime_wheel(folder, version, platform="manylinux_2_28_aarch64"):
    metadata = f"onnxruntime-{version}.dist-info"
    library = shared_library("arm64", "libc.so.6", version.encode())
    members = {
        f"onnxruntime/capi/libonnxruntime.so.{version}": library,
        "onnxruntime/capi/libonnxruntime_providers_shared.so": library + b"shared",
        "onnxruntime/capi/onnxruntime_pybind11_state.so": library,
        f"{metadata}/METADATA": f"Metadata-Version: 2.1\nName: onnxruntime\nVersion: {version}\n",
        f"{metadata}/WHEEL": "Wheel-Version: 1.0\n",
    }
    return write_zip(folder / f"onnxruntime-{version}-cp311-cp311-{platform}.whl", members)


class _Handler(SimpleHTTPRequestHandler):
    def send_head(self):
        self.server.asked.append(self.path)
        if self.server.status:
            return self.send_error(self.server.status)
        return super().send_head()

    def log_message(self, *arguments):
        pass


class Repository(ThreadingHTTPServer):
    """Both Maven repositories and a package index. `env` sends the lab and pip to it alone."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=folder))
        self.folder = folder
        self.asked = []
        self.status = None
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {
            "AILAB_MAVEN_CENTRAL": f"{self.url}/maven2",
            "AILAB_GOOGLE_MAVEN": f"{self.url}/maven2/",
            "AILAB_LLAMA_RELEASES": f"{self.url}/llama",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{self.url}/simple",
            "PIP_EXTRA_INDEX_URL": "",
            "PIP_FIND_LINKS": "",
            "PIP_NO_CACHE_DIR": "1",
        }
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    def publish_aar(self, artifact, version, members, sums=("sha1",)):
        folder = self.folder / "maven2" / _GROUPS[artifact] / artifact / version
        path = write_zip(folder / f"{artifact}-{version}.aar", members)
        for algorithm in sums:
            digest = hashlib.new(algorithm, path.read_bytes()).hexdigest()
            path.with_name(f"{path.name}.{algorithm}").write_text(digest)
        return path

    def publish_wheel(self, version):
        path = onnxruntime_wheel(self.folder / "simple" / "onnxruntime", version)
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        with path.with_name("index.html").open("a") as index:
            index.write(f'<a href="{path.name}#sha256={digest}">{path.name}</a>\n')
        return path
