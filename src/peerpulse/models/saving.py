"""A classifier as two files, neither of which can run code: JSON that describes it, and its arrays."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from peerpulse import __version__
from peerpulse.errors import PeerpulseError
from peerpulse.files import replacing
from peerpulse.models import base
from peerpulse.models.recipe import FORMAT_VERSION

if TYPE_CHECKING:
    from peerpulse.models.trained import Trained

Files = Mapping[str, bytes]

DESCRIPTION, WEIGHTS = "classifier.json", "classifier.safetensors"
_FIELDS = {"format": int, "encoder": str, "codes": list, "multiple": bool, "fast": bool, "sha256": str, "facts": dict}


def to_files(model: "Trained") -> Files:
    import numpy as np
    from safetensors.numpy import save

    weights = save({name: np.ascontiguousarray(values) for name, values in model.arrays.items()})
    origin = {"format": FORMAT_VERSION, "peerpulse": __version__, "encoder": base.REVISION}
    about = {"codes": model.codes, "multiple": model.multiple, "fast": model.fast, "facts": model.facts}
    text = json.dumps(origin | about | {"sha256": hashlib.sha256(weights).hexdigest()}, indent=2, ensure_ascii=False)
    return {WEIGHTS: weights, DESCRIPTION: text.encode()}


def from_files(files: Files) -> "Trained":
    from safetensors.numpy import load

    from peerpulse.models.trained import Trained

    about = description(files)
    if "experiment" in about["facts"]:
        raise PeerpulseError("This model was saved by an experiment. Apply it with `classify --model`, or use `train`.")
    return Trained(about["codes"], about["multiple"], about["fast"], load(files[WEIGHTS]), about["facts"])


def description(files: Files) -> dict[str, Any]:
    return json.loads(files[DESCRIPTION])


def write_folder(files: Files, folder: Path) -> None:
    for name, content in files.items():
        with replacing(folder / name) as draft:
            draft.write_bytes(content)


def read_folder(folder: Path) -> Files:
    for name in (DESCRIPTION, WEIGHTS):
        if not (folder / name).is_file():
            raise PeerpulseError(f"{folder / name} is missing. Give the whole folder that the classifier was saved in.")
    files = {name: (folder / name).read_bytes() for name in (DESCRIPTION, WEIGHTS)}
    damaged = PeerpulseError(f"{folder / DESCRIPTION} is damaged. Copy the classifier again, or train it again.")
    try:
        about = dict(description(files))
        version = about["format"]
    except (ValueError, TypeError, KeyError):
        raise damaged from None
    if version != FORMAT_VERSION or about.get("encoder") != base.REVISION:
        raise PeerpulseError(
            f"{folder} holds a classifier of format {version} from peerpulse {about.get('peerpulse')}, which this"
            f" version cannot apply (it reads format {FORMAT_VERSION}). Use that version, or train again."
        )
    if not all(isinstance(about.get(name), kind) for name, kind in _FIELDS.items()):
        raise damaged
    if hashlib.sha256(files[WEIGHTS]).hexdigest() != about["sha256"]:
        raise PeerpulseError(f"{folder / WEIGHTS} is damaged or belongs to another classifier. Copy it again.")
    return files
