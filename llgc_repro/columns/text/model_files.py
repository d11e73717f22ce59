"""Where a sentence model's files are: in a folder of the user's, or on the Hugging Face hub."""

from contextlib import suppress
from pathlib import Path

from llgc_repro.support.errors import InputError
from llgc_repro.support.progress import stage

EXAMPLE = "Xenova/all-MiniLM-L6-v2"
GRAPHS = ("onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
SENTENCE_CONFIG = "sentence_bert_config.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
MODEL_CONFIG = "config.json"
# All that is ever downloaded or read. A graph of over 2 GB keeps its weights in a file beside it.
FILES = (
    *(graph + suffix for graph in GRAPHS for suffix in ("", "_data", ".data")),
    *(TOKENIZER, POOLING, SENTENCE_CONFIG, TOKENIZER_CONFIG, MODEL_CONFIG),
)


def find_folder(name: str) -> Path:
    """The folder `name`, or else that of the hub's model, which is downloaded the first time."""
    folder = own_folder(name) or _downloaded(name) or _download(name)
    if find_graph(folder) is None:
        raise InputError(
            f"it has no ONNX file ({' or '.join(GRAPHS)}). Choose a model that has one, such as "
            f"{EXAMPLE}, or export this one with `optimum-cli export onnx`."
        )
    if not (folder / TOKENIZER).is_file():
        raise InputError(f"it has no {TOKENIZER}. Choose a model that has one, such as {EXAMPLE}.")
    return folder


def own_folder(name: str) -> Path | None:
    with suppress(OSError, RuntimeError):  # too long a name, or `~` and no home
        folder = Path(name).expanduser()
        if name and folder.is_dir():
            return folder.absolute()
    return None


def find_graph(folder: Path) -> Path | None:
    return next((folder / graph for graph in GRAPHS if (folder / graph).is_file()), None)


def _downloaded(name: str) -> Path | None:
    """A model that is here already needs no network, and does not change when the hub's does."""
    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):
        folder = Path(snapshot_download(name, allow_patterns=list(FILES), local_files_only=True))
        if find_graph(folder) and (folder / TOKENIZER).is_file():
            return folder
    return None


def _download(name: str) -> Path:
    from huggingface_hub import errors, snapshot_download, utils

    unknown = (
        "there is no such folder, and the Hugging Face hub has no such model open to you. Check "
        f"the name, which looks like {EXAMPLE}; for a private or gated model, run `hf auth login`."
    )
    try:
        with stage(f"Downloading {name}"), utils.disable_progress_bars():
            return Path(snapshot_download(name, allow_patterns=list(FILES)))
    except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
        raise InputError(unknown) from error
    except (errors.LocalEntryNotFoundError, errors.HTTPError) as error:
        raise InputError(
            "there is no such folder, and it could not be fetched from the Hugging Face hub. Check "
            "the name, the network and that HF_HUB_OFFLINE is not set, or give a model's folder."
        ) from error
    except OSError as error:
        raise InputError(
            f"it could not be saved: {error}. Set HF_HOME to a folder that you can write to."
        ) from error
