"""Files that are named hf://OWNER/NAME[@REVISION]/PATH, taken by Hugging Face's own client.

That client keeps the copies, and knows the user's token, mirror and offline mode.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Self
from urllib.parse import quote, unquote

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.spec.files import inside_folder
from benchmark.graphs.readers.wire import DamagedMessage
from lab_agent.frameworks import BARE_FORMATS
from lab_agent.frameworks.inputs.decoder import NoDecoder, find_decoder
from lab_agent.frameworks.model_files.onnx import external_files, read_signature

# An address that has been through a Path has lost one of its slashes.
_SCHEME = re.compile(r"hf://?")
_ADDRESS = re.compile(
    r"hf://?(?P<repository>[\w.-]+/[\w.-]+)(@(?P<revision>refs/pr/[0-9]+|[^/]+))?/(?P<path>.+)"
)
_IN_CACHE = re.compile(
    r".*/models--(?P<owner>[^/]+)--(?P<name>[^/]+)/snapshots/(?P<commit>[0-9a-f]{40})/(?P<path>.+)"
)


def is_hub_address(location: str | Path) -> bool:
    return bool(_SCHEME.match(str(location)))


@dataclass(frozen=True)
class HubFile:
    repository: str
    # A branch, a tag or a commit. Empty for the main branch.
    revision: str
    path: str

    @classmethod
    def parse(cls, location: str | Path) -> Self:
        typed = _SCHEME.sub("hf://", str(location), count=1)
        address = _ADDRESS.fullmatch(typed)
        if not address:
            raise UserError(
                f"{typed:.200} names no file. Write hf://OWNER/NAME/PATH, "
                "or hf://OWNER/NAME@REVISION/PATH."
            )
        try:
            path = inside_folder(address["path"])
        except ValueError:
            raise UserError(f"{typed:.200} names no file inside its repository.") from None
        return cls(address["repository"], unquote(address["revision"] or ""), path)

    @classmethod
    def of_copy(cls, path: Path) -> Self | None:
        """The file, at its commit, that a path in the client's cache is a copy of."""
        copy = _IN_CACHE.fullmatch(path.as_posix())
        if not copy:
            return None
        return cls(f"{copy['owner']}/{copy['name']}", copy["commit"], copy["path"])

    def __str__(self) -> str:
        if self.revision:
            return f"hf://{self.repository}@{quote(self.revision, safe='')}/{self.path}"
        return f"hf://{self.repository}/{self.path}"

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.path).suffix.lower()

    @property
    def is_model(self) -> bool:
        return self.suffix in BARE_FORMATS

    @property
    def model_name(self) -> str:
        name = f"{self.repository}/{PurePosixPath(self.path).with_suffix('')}"
        return name[-limits.LABEL_LENGTH :]

    def require_model(self) -> None:
        if not self.is_model:
            raise UserError(
                f"{self} is not a model that runs with no spec ({', '.join(BARE_FORMATS)}). "
                "For another format, write a spec that has this location."
            )


@dataclass
class Downloads:
    """Takes all files of one branch from one commit, even if the branch moves meanwhile."""

    _commits: dict[tuple[str, str], str] = field(default_factory=dict)

    def fetch(self, file: HubFile) -> Path:
        branch = (file.repository, file.revision)
        commit = self._commits.get(branch, file.revision)
        path = _download(replace(file, revision=commit))
        copy = HubFile.of_copy(path)
        if copy:
            self._commits[branch] = copy.revision
        return path


def fetch_model(file: HubFile) -> Path:
    """The file, with an ONNX model's external data beside it, and a decoder's config.json."""
    downloads = Downloads()
    path = downloads.fetch(file)
    if file.suffix != ".onnx":
        return path
    try:
        names = [inside_folder(name) for name in external_files(path)]
    except (DamagedMessage, ValueError, RecursionError):
        # Reading it as a model says what is wrong with it.
        return path
    for name in names:
        data = PurePosixPath(file.path).parent / name
        downloads.fetch(replace(file, path=str(data)))
    signature = read_signature(path)
    # That file states a decoder's longest context, but a repository need not have it.
    with suppress(NoDecoder, UserError):
        if signature and find_decoder(signature):
            downloads.fetch(replace(file, path="config.json"))
    return path


def pinned(address: Path) -> Path:
    """A model's address with the commit that its revision stands for at present."""
    file = HubFile.parse(address)
    file.require_model()
    return Path(str(HubFile.of_copy(_download(file)) or file))


def _download(file: HubFile) -> Path:
    # Importing it takes 140 ms, which a run of local files should not spend.
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(file.repository, file.path, revision=file.revision or None))
    # Its errors of the network are those of its HTTP library, which differs between its releases.
    except Exception as error:
        raise UserError(f"{file} cannot be downloaded: {_cause(error, file)}") from None


def _cause(error: Exception, file: HubFile) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.GatedRepoError):
        return "it is gated. Accept its terms on its page, and sign in with: hf auth login"
    if isinstance(error, errors.RepositoryNotFoundError):
        return "there is no such repository. If it is private, sign in with: hf auth login"
    if isinstance(error, errors.RevisionNotFoundError):
        return f'the repository has no revision "{file.revision}".'
    if isinstance(error, errors.LocalEntryNotFoundError):
        return "the hub cannot be reached or refuses it, and this machine has no copy."
    if isinstance(error, errors.EntryNotFoundError):
        return "the repository has no such file."
    first_line = str(error).strip().partition("\n")[0]
    return f"{first_line:.200}" or type(error).__name__
