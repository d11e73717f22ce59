"""Where a pretrained model's files are: in a folder of the user's, or on the Hugging Face hub."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from llgc_repro.support.errors import InputError
from llgc_repro.support.progress import notify_once, stage


def find_model(name: str, patterns: Sequence[str], example: str) -> Path:
    """The folder `name`, or else that of the hub's model, with the files that match `patterns`.

    A model that is here in full needs no network, and does not change when the hub's does.
    """
    if folder := own_folder(name):
        return folder
    from huggingface_hub import errors, utils  # it comes with an extra

    with suppress(OSError, ValueError, errors.CachedRepoTreeNotFoundError):
        return _snapshot(name, patterns, local_files_only=True)
    try:
        utils.validate_repo_id(name)
        notify_once(
            f"Downloading {name} from the Hugging Face hub, once. No data of yours is sent."
        )
        with stage(f"Downloading {name}"), utils.disable_progress_bars():
            return _snapshot(name, patterns, local_files_only=False)
    except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
        raise InputError(
            "there is no such folder, and the Hugging Face hub has no such model open to you. "
            f"Check the name, which looks like {example}; for a private or gated model, run "
            "`hf auth login`."
        ) from error
    except (
        errors.LocalEntryNotFoundError,
        errors.CachedRepoTreeNotFoundError,
        errors.HTTPError,
    ) as error:
        raise InputError(
            "there is no such folder or complete download, and it could not be fetched from the "
            "Hugging Face hub. Check the name, the network and that HF_HUB_OFFLINE is not set, or "
            "give a model's folder."
        ) from error
    except OSError as error:
        raise InputError(
            f"it could not be saved: {error}. Set HF_HOME to a folder that you can write to."
        ) from error


def own_folder(name: str) -> Path | None:
    with suppress(OSError, RuntimeError):  # too long a name, or `~` and no home
        folder = Path(name).expanduser()
        if name and folder.is_dir():
            return folder.absolute()
    return None


def digest_of(files: Iterable[Path]) -> str:
    """What identifies a model, wherever it is kept and whatever it is called."""
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


def _snapshot(name: str, patterns: Sequence[str], *, local_files_only: bool) -> Path:
    import huggingface_hub as hub

    folder = hub.snapshot_download(
        name, allow_patterns=list(patterns), local_files_only=local_files_only
    )
    # Without the hub's list of the files, the few that another program fetched would pass for all.
    hub.get_cached_repo_tree(name)
    return Path(folder)
