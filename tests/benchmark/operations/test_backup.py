import json
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection

from benchmark.core.errors import UserError
from benchmark.models import Job, StoredFile, Submission, Token
from benchmark.operations.backup import rows, schema
from benchmark.operations.backup.restoring import restore_archive
from benchmark.operations.backup.writing import write_archive
from benchmark.storage import files, store
from tests.rig.api import Api, latency, plan
from tests.rig.lab import Lab

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def api(client):
    """A lab with a little of everything."""
    api = Api(client)
    api.report()
    User.objects.create_superuser("ada", password="correct horse")
    entry = {"filename": "x", "sha256": api.upload(b"weights")}
    api.submit(
        plan("größe 模型", input_files={"zz": entry, "a": entry}),
        plan("waits"),
        commit_time="2030-01-02T03:04:05.678Z",
    )
    attempt = api.take()
    awkward = latency(
        0.1, 1e100, 5e-324, 1 / 3, info_string='\\N\t"\r\n', params={"batch": 1, "on": True}
    )
    api.store(awkward, attempt=attempt, who="agent", graph=api.upload(b""))
    artifacts = [{"name": "trace", "sha256": api.upload(b"trace")}]
    api.update(attempt, logs=[{"sequence": 0, "text": "\\.\n\u2028😀\n"}], artifacts=artifacts)
    api.finish(attempt)
    return api


@pytest.fixture
def archive(api, tmp_path):
    return back_up(tmp_path / "lab.zip")


def back_up(path):
    with path.open("wb") as file:
        write_archive(file)
    return path


def everything():
    """Every row as the code's own models read it, and every file."""
    models = [
        m
        for m in apps.get_models(include_auto_created=True)
        if m._meta.db_table not in schema.TRANSIENT
    ]
    tables = {
        model._meta.label: list(model._base_manager.order_by("pk").values_list())
        for model in models
    }
    return tables, {
        file.pk: b"".join(store().chunks(file.storage_name)) for file in StoredFile.objects.all()
    }


def empty_the_lab():
    for file in StoredFile.objects.all():
        store().remove(file.storage_name)
    call_command("flush", interactive=False)


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, contents):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)


def test_a_backup_is_of_one_moment_and_holds_no_writer_up(api, tmp_path, monkeypatch):
    before, dump = everything(), rows.dump

    def write(name):
        Submission.objects.create(user_identifier=name)
        files.receive([name.encode()])
        connection.close()

    def dump_after_a_write(model):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(write, model._meta.db_table).result()
        return dump(model)

    monkeypatch.setattr(rows, "dump", dump_after_a_write)
    archive = back_up(tmp_path / "lab.zip")
    assert Submission.objects.count() > 10
    empty_the_lab()
    restore_archive(archive)
    assert everything() == before


def test_an_archive_from_before_later_migrations_is_restored(api, tmp_path):
    try:
        # This takes a table away, brings a column back, and undoes half of auth's migrations.
        call_command("migrate", "sessions", "zero", verbosity=0)
        call_command("migrate", "contenttypes", "0001", verbosity=0)
        archive = back_up(tmp_path / "old.zip")
    finally:
        call_command("migrate", verbosity=0)
    # The lab as it is upgraded in place. Going back has emptied the columns of later migrations.
    before = everything()[0]
    assert before["benchmark.Token"] and before["benchmark.Result"]
    assert (
        "name"
        in json.loads(members(archive)["manifest.json"])["tables"]["django_content_type"]["columns"]
    )
    empty_the_lab()
    restore_archive(archive)
    call_command("migrate", verbosity=0)
    assert everything()[0] == before


def test_only_an_empty_lab_is_filled(archive):
    before = everything()
    with pytest.raises(UserError, match="This lab is not empty"):
        restore_archive(archive)
    assert everything() == before


def test_an_archive_that_is_not_right_changes_nothing(archive, own_storage):
    whole, manifest = members(archive), json.loads(members(archive)["manifest.json"])
    last_file, results = (
        [name for name in whole if name.startswith("files/")][-1],
        "tables/benchmark_result.jsonl",
    )
    faults = [
        ("has changed", {last_file: b"other bytes"}),
        ("cannot be restored", {results: b"[999" + whole[results][1:]}),
        ("has 0 of its 1 rows", {results: b""}),
        ("has format 2", {"manifest.json": '{"format": 2}'}),
        (
            "from a newer ailab",
            {"manifest.json": json.dumps(manifest | {"migrations": [["benchmark", "9999_next"]]})},
        ),
        ("does not have the tables", {"manifest.json": json.dumps(manifest | {"tables": {}})}),
    ]
    empty_the_lab()
    Token.objects.create(name="first")
    before = everything()
    for message, change in faults:
        rewrite(archive, whole | change)
        with pytest.raises(UserError, match=message):
            restore_archive(archive)
        assert everything() == before and not list(own_storage.glob("*/*"))


def test_an_archive_that_is_cut_short_or_has_a_changed_byte_is_refused(archive):
    whole = archive.read_bytes()
    with zipfile.ZipFile(archive) as opened:
        ends = [entry.header_offset for entry in opened.infolist()]
        places = [
            end - 3
            for entry, end in zip(opened.infolist(), ends[1:], strict=False)
            if entry.file_size
        ]
    flipped = [
        whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]
        for at in random.Random(1).sample(places, 4)
    ]
    empty_the_lab()
    for damaged in [b"", b"not a zip", whole[: len(whole) // 2], whole[:-1], *flipped]:
        archive.write_bytes(damaged)
        with pytest.raises(UserError, match=r"is damaged.*Nothing was restored"):
            restore_archive(archive)


def test_a_file_that_storage_lost_does_not_cost_the_rest(api, own_storage, tmp_path):
    gone, changed = (StoredFile(api.upload(content)) for content in (b"gone", b"changed"))
    store().remove(gone.storage_name)
    (own_storage / changed.storage_name).write_bytes(b"rot")
    archive = back_up(tmp_path / "lab.zip")
    empty_the_lab()
    assert sorted(restore_archive(archive).lost_files) == sorted([gone.pk, changed.pk])
    assert {path.read_bytes() for path in own_storage.glob("*/*")} == {b"weights", b"", b"trace"}


def test_a_backup_needs_a_lab_and_a_new_name(own_lab):
    assert "no lab to back up" in own_lab.ailab("backup", "lab.zip", status=2).stderr
    assert [path.name for path in own_lab.folder.iterdir()] == ["home"]
    assert "exists" in own_lab.ailab("backup", "home/secret", status=2).stderr


def test_a_lab_moves_to_postgresql_and_a_bucket_and_back(api, archive, tmp_path, postgres, s3):
    before, storage = everything(), s3.storage()
    with Lab(tmp_path / "moved", DATABASE_URL=postgres.database(), **storage) as moved:
        assert "Restored 2 jobs, 1 result and 3 files" in moved.ailab("restore", archive).stderr
        assert len(s3.keys(storage)) == 3
        # A new row gets an id after those that were restored.
        moved.ailab("token", "create", "new")
        assert (
            "Backed up 2 jobs, 1 result and 3 files." in moved.ailab("backup", "again.zip").stderr
        )
    again = moved.folder / "again.zip"
    assert again.stat().st_mode & 0o777 == 0o600

    empty_the_lab()
    restore_archive(again)
    assert Token.objects.filter(name="new").delete()[0] == 1
    assert everything() == before
    assert list(Job.objects.order_by("pk")[0].plan["cells"][0]["test"]["input_files"]) == [
        "zz",
        "a",
    ]
    assert api.client.login(username="ada", password="correct horse")
    # The moves may have outlasted the time for which its last report keeps the device online.
    api.report()
    api.finish(api.take())
    assert api.new_job() > max(row[0] for row in before[0]["benchmark.Job"])
