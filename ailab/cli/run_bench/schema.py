"""The flags of FAI-PEP's run_bench.py."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field, Json

from benchmark.core.fields import Label, Message
from benchmark.core.spec.node import Seconds, Timeout
from benchmark.faipep.info import DEFAULT_JOB_QUEUE, Info, StringMap, listed

Listed = Annotated[list[Label], BeforeValidator(listed)]
SHORT_FLAGS = {"benchmark_file": "-b", "devices": "-d", "platform": "-p"}


class Flags(Message):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    remote: bool = Field(
        False, description="Submit to the server. By default the benchmark runs here."
    )
    lab: bool = Field(False, description="Serve this machine's devices, as `ailab agent` does.")
    server_addr: str | None = Field(
        None, description="Default: AILAB_SERVER, else http://127.0.0.1:8000."
    )
    remote_access_token: str | None = Field(
        None, description="Default: AILAB_TOKEN, ~/.netrc, or this home's token."
    )
    remote_reporter: str | None = Field(
        None, description="URL|CATEGORY. A run here stores its results there."
    )
    job_queue: Label = Field(
        DEFAULT_JOB_QUEUE, description="aibench_interactive is ailab's default queue."
    )
    platform: Label | None = Field(None, description="android, host, ios or ssh. Default: android.")
    devices: Listed = Field([], description="Kinds, abbreviations or hashes, with commas between.")
    hashes: Listed = Field([], description="These devices only.")
    devices_config: Path | None = Field(
        None, description="A JSON file of kinds and their abbreviations."
    )
    config_dir: Path = Field(
        Path("~/.aibench/git"), description="Where config.txt is read from. It is never written."
    )
    reset_options: bool = Field(False, description="Do not read config.txt.")

    benchmark_file: Path | None = Field(None, description="A spec or a suite.")
    pre_built_binary: Path | None = Field(
        None, description="The program. Without it, one is built from --repo_dir."
    )
    custom_binary: Path | None = Field(None, description="The same as --pre_built_binary.")
    repo_dir: Path | None = Field(None, description="The git repository to build.")
    frameworks_dir: Path | None = Field(None, description="Holds FRAMEWORK/PLATFORM/build.sh.")
    framework: Label | None = Field(None, description="Default: the model's own.")
    commit: Label | None = Field(None, description="The commit to build. Default: HEAD.")
    info: Json[Info] | None = Field(
        None, description="JSON: the programs of a treatment, and of a control."
    )
    string_map: Json[StringMap] | None = Field(None, description="JSON: values of placeholders.")
    env: str = Field("", description='"NAME=VALUE ..." for every test.')
    shared_libs: Listed = Field([], description="Libraries to put beside the program.")
    root_model_dir: Path | None = Field(
        None, description="The folder that // stands for in locations."
    )
    timeout: Timeout | None = Field(
        None, description="Seconds for each command, where the spec gives none."
    )
    cooldown: Seconds | None = Field(
        None, description="Seconds after each test, where the spec gives none."
    )
    user_identifier: Label | None = Field(
        None, description="Names the submission. Default: a random number."
    )
    async_submit: bool = Field(False, description="Submit, print the Result URL and leave.")
    debug: bool = Field(False, description="Print the programs' output.")
    log_output_dir: Path | None = Field(None, description="Save each job's log here.")
    local_reporter: Path | None = Field(
        None, description="Keep a run's results here, for `ailab import`."
    )
    profile: str | None = Field(None, description="Store hardware counters with each test.")

    list_devices: bool = Field(False, description="Print the devices of the queue.")
    list_job_queues: bool = Field(False, description="Print the queues.")
    query_num_devices: Label | None = Field(
        None, description="Print how many devices of a kind are online."
    )
    fetch_status: bool = Field(
        False, description="Print the states of --user_identifier's jobs, as JSON."
    )
    fetch_result: bool = Field(False, description="Print the records of its jobs, as JSON.")
    kill: bool = Field(False, description="Cancel its jobs.")

    claimer_id: Label | None = Field(None, description="The lab's name. Default: this machine's.")
    platform_sig: Label | None = Field(None, description="The kind of the host.")
    android_dir: Label | None = Field(
        None, description="Where on a phone the lab makes its folder."
    )
    hash_platform_mapping: Path | None = Field(
        None, description="A JSON file that gives hashes their kinds."
    )
    monsoon_map: Json[dict[Label, int]] | None = Field(
        None, description="JSON: each hash's Monsoon serial number."
    )
    status_file: Path | None = Field(
        None, description="The lab drains and stops once this file holds 0."
    )
    host_commands: bool = Field(
        False, description="Let a lab run preprocess and postprocess, and download URLs."
    )
    unconfined: bool = Field(
        False, description="Let jobs on a lab's host reach all that its account can."
    )
    share_home: bool = Field(
        False, description="Run unconfined jobs although a public server has the same home."
    )
    config: Path | None = Field(None, description="A lab.toml, for all that has no flag.")
