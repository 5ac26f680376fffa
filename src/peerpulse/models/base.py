"""Where the pretrained base model comes from: the hub, or a folder that the user names."""

import os
import shutil
from pathlib import Path

from peerpulse.errors import PeerpulseError
from peerpulse.files import replacing, sha256_of

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
# The shipped adapter fits exactly these weights and this vocabulary.
CHECKSUMS = {
    "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    "tokenizer.json": "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
}
FOLDER_VARIABLE = "PEERPULSE_MODELS"
_OFFLINE_HELP = "On a machine with a network, run `peerpulse models DIR`; copy DIR here and pass `--models DIR`."


def use_models(folder: str | Path) -> None:
    """Read the base model from `folder`, as filled by `peerpulse models`, and never from the network."""
    os.environ[FOLDER_VARIABLE] = str(Path(folder).resolve())


def base_file(name: str) -> Path:
    """Return one of the base model's files, downloading it unless a models folder is in use."""
    folder = os.environ.get(FOLDER_VARIABLE)
    path = Path(folder, name) if folder else _download(name)
    if not path.is_file():
        raise PeerpulseError(f"The models folder {folder} has no {name}. {_OFFLINE_HELP}")
    if sha256_of(path) != CHECKSUMS[name]:
        raise PeerpulseError(f"{path} is damaged or is not from {REPOSITORY}. Delete it. {_OFFLINE_HELP}")
    return path


def fill_folder(folder: Path) -> None:
    """Copy everything that a machine with no network needs into `folder`."""
    for name in CHECKSUMS:
        with replacing(folder / name) as draft:
            shutil.copyfile(base_file(name), draft)


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, name, revision=REVISION))
    except Exception as error:  # the hub client passes on the errors of whichever HTTP library it uses
        raise PeerpulseError(
            f"Could not download {name} of {REPOSITORY} from huggingface.co ({type(error).__name__}). {_OFFLINE_HELP}"
        ) from error
