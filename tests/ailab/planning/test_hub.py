"""hf:// addresses, by Hugging Face's own client: from a local server, and from the hub itself."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import onnx
import pytest
from huggingface_hub import constants

from ailab.planning.comparisons import plan_comparison
from ailab.planning.plans import check, plan
from benchmark.core.errors import UserError
from tests.lab_agent.frameworks.runs import run, write_spec
from tests.rig.needs import need
from tests.rig.onnx_decoders import decoder
from tests.rig.onnx_models import encoder

OLD = "1" * 40
NEW = "2" * 40
MODEL = "hf://lab/net/onnx/model.onnx"


class Handler(BaseHTTPRequestHandler):
    """Answers /OWNER/NAME/resolve/REVISION/PATH with the headers that the client reads."""

    def do_HEAD(self):
        hub = self.server
        hub.asked.append(self.path)
        repository, _, rest = self.path.partition("/resolve/")
        revision, _, name = rest.partition("/")
        commit = hub.revisions.get(unquote(revision))
        file = hub.folder / str(commit) / unquote(name)
        if revision == "main" and hub.next_main:
            hub.revisions["main"] = hub.next_main
        if repository == "/lab/gated":
            return self.answer(403, {"X-Error-Code": "GatedRepo"})
        if repository != "/lab/net":
            return self.answer(404, {"X-Error-Code": "RepoNotFound"})
        if not commit:
            return self.answer(404, {"X-Error-Code": "RevisionNotFound"})
        if not file.is_file():
            return self.answer(404, {"X-Error-Code": "EntryNotFound"})
        content = file.read_bytes()
        headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(content).hexdigest()}
        return self.answer(200, headers, content)

    do_GET = do_HEAD

    def answer(self, status, headers, content=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("AILAB_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub cache"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """lab/net has two commits. Each has a model whose weights lie in a file of their own."""
    for seed, commit in enumerate((OLD, NEW)):
        path = tmp_path / commit / "onnx" / "model.onnx"
        path.parent.mkdir(parents=True)
        encoder(path, seed=seed)
        model = onnx.load(path)
        onnx.save(model, path, save_as_external_data=True, location="weights.bin", size_threshold=0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder = tmp_path
        server.revisions = {"main": NEW, "refs/pr/1": OLD, "v1/final": OLD, OLD: OLD, NEW: NEW}
        server.asked = []
        server.next_main = None
        url = f"http://127.0.0.1:{server.server_port}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def addresses(cell):
    return [entry.given_as for entry in cell.model.files.values()]


def at(commit):
    return [f"hf://lab/net@{commit}/onnx/{name}" for name in ("model.onnx", "weights.bin")]


def test_a_model_runs_with_its_weights_and_its_commit_is_recorded(hub, tmp_path):
    done = run(tmp_path, MODEL, iter=2, operators=False)
    assert done.net["latency"].net_name == "lab/net/onnx/model"
    assert done.batch.conditions["model_file"] == at(NEW)[0]


@pytest.mark.parametrize("revision", [OLD, "refs/pr/1", "v1%2Ffinal"])
def test_a_revision_is_resolved_to_its_commit(hub, revision):
    work = plan(f"hf://lab/net@{revision}/onnx/model.onnx")
    assert addresses(work.plans[0].cells[0]) == at(OLD)


def test_a_specs_files_come_from_one_commit_while_the_branch_moves(hub, tmp_path):
    hub.next_main = OLD
    files = {"model": MODEL, "data": "hf://lab/net/onnx/weights.bin"}
    spec = write_spec(tmp_path, {"format": "onnx", "files": files})
    assert check(spec) == []
    assert check(MODEL) == ["needs a download"]
    assert not hub.asked
    assert addresses(plan(spec).plans[0].cells[0]) == at(NEW)


def test_two_settings_are_compared_on_one_commit_while_the_branch_moves(hub):
    hub.next_main = OLD
    work = plan_comparison(MODEL, treatment_settings={"threads": 1})
    assert addresses(work.plans[0].control[0]) == addresses(work.plans[0].cells[0]) == at(NEW)


@pytest.mark.parametrize("in_spec", [False, True])
def test_two_revisions_are_the_sides_of_a_comparison(hub, tmp_path, in_spec):
    spec = None
    if in_spec:
        spec = write_spec(tmp_path, {"format": "onnx", "files": {"model": "own.onnx"}})
    work = plan_comparison(spec, control=at(OLD)[0], treatment=MODEL)
    assert addresses(work.plans[0].control[0]) == at(OLD)
    assert addresses(work.plans[0].cells[0]) == at(NEW)


def test_the_copy_serves_offline(hub, monkeypatch):
    online = plan(MODEL)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert plan(MODEL).paths == online.paths
    with pytest.raises(UserError, match="this machine has no copy"):
        plan(at(OLD)[0])


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("hf://lab/net", "names no file. Write hf://OWNER/NAME/PATH"),
        ("hf://lab/net/../other/model.onnx", "names no file inside its repository"),
        ("hf://lab/net/spec.yaml", "is not a model that runs with no spec"),
        ("hf://lab/net/other.onnx", "the repository has no such file"),
        ("hf://lab/net@v9/onnx/model.onnx", 'has no revision "v9"'),
        ("hf://lab/other/model.onnx", "there is no such repository"),
        ("hf://lab/gated/model.onnx", "it is gated"),
        ("hf://lab/-net/model.onnx", "cannot be downloaded"),
    ],
)
def test_a_wrong_address_gives_one_line(hub, address, cause):
    with pytest.raises(UserError) as caught:
        plan(address)
    message = str(caught.value)
    assert message.startswith(address)
    assert cause in message
    assert "\n" not in message


@pytest.mark.service
def test_a_real_model_comes_from_the_hub():
    try:
        work = plan("hf://Xenova/all-MiniLM-L6-v2/onnx/model.onnx")
    except UserError as error:
        need("cannot be reached" not in str(error), str(error))
        raise
    entry = work.plans[0].cells[0].model.files["model"]
    commit = work.paths[entry.sha256].parents[1].name
    assert len(commit) == 40
    assert entry.given_as == f"hf://Xenova/all-MiniLM-L6-v2@{commit}/onnx/model.onnx"
    assert work.paths[entry.sha256].stat().st_size > 80 * 10**6


def test_a_decoder_comes_with_its_longest_context_where_the_repository_states_one(hub, tmp_path):
    for commit in (OLD, NEW):
        decoder(tmp_path / commit / "onnx/decoder.onnx", positions=False)
    (tmp_path / NEW / "config.json").write_text('{"max_position_embeddings": 9}')
    lengths = {"prompt_tokens": 8, "generated_tokens": 2, "iter": 1, "operators": False}
    error = run(tmp_path, "hf://lab/net/onnx/decoder.onnx", status="USER_ERROR", **lengths).error
    assert "max_position_embeddings allows 9." in error
    run(tmp_path, f"hf://lab/net@{OLD}/onnx/decoder.onnx", **lengths)
