"""Downloading from the Hugging Face Hub, and publishing there."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import HfApi, errors, snapshot_download

from drumvae.errors import ModelError
from drumvae.storage import CONFIG, FILES, WEIGHTS

_LOG_IN = "Pass a token, set HF_TOKEN, or run `hf auth login`."


def download(repo_id: str, *, revision: str | None = None, token: str | None = None) -> Path:
    """The cached folder of a repository's model. None of its other files are fetched."""
    with _explained(repo_id):
        folder = snapshot_download(
            repo_id, revision=revision, token=token, allow_patterns=list(FILES)
        )
    if not all(Path(folder, file).is_file() for file in (CONFIG, WEIGHTS)):
        raise ModelError(f"{repo_id} is not a drumvae model: it lacks {CONFIG} or {WEIGHTS}.")
    return Path(folder)


def upload(
    content: Mapping[str, bytes], repo_id: str, *, private: bool = False, token: str | None = None
) -> str:
    """Commit a model's files to a repository, which is made if need be, and return its address."""
    api = HfApi(token=token)
    with _explained(repo_id), TemporaryDirectory() as folder:
        for file, data in content.items():
            Path(folder, file).write_bytes(data)
        url = api.create_repo(repo_id, private=private or None, exist_ok=True)
        api.upload_folder(
            repo_id=url.repo_id, folder_path=folder, commit_message="Upload a drumvae model"
        )
    return str(url)


@contextmanager
def _explained(repo_id: str) -> Iterator[None]:
    try:
        yield
    except errors.GatedRepoError as error:  # before RepositoryNotFoundError, which it extends
        raise ModelError(f"{repo_id} is gated. Ask for access on its page. {_LOG_IN}") from error
    except errors.RepositoryNotFoundError as error:
        raise ModelError(
            f"There is no folder and no Hub repository called {repo_id}, unless it is private. "
            f"{_LOG_IN}"
        ) from error
    except errors.RevisionNotFoundError as error:
        raise ModelError(
            f"{repo_id} has no such revision. Give a branch, tag or commit."
        ) from error
    except errors.LocalEntryNotFoundError as error:
        raise ModelError(
            f"There is no folder {repo_id}, the Hub cannot be reached, and no copy is cached."
        ) from error
    except errors.HfHubHTTPError as error:
        advice = f" {_LOG_IN}" * (error.response.status_code in (401, 403))
        raise ModelError(f"The Hub refused the request for {repo_id}: {error}{advice}") from error
    except Exception as error:  # the client's network errors share no base across its versions
        raise ModelError(f"Cannot use {repo_id} on the Hub: {error}") from error
