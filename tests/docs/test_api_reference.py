"""docs/api.md names all that is public, with its real signature."""

import dataclasses
import inspect
import re
from importlib import import_module

import pytest
from manual import ROOT, read

import peerpulse as pp

PAGE = read(ROOT / "docs/api.md")
ROWS = dict(re.findall(r"^\| `([\w.]+)(\(.*?\))?` \|", PAGE.partition("## Results")[0], re.M))
RESULTS = re.findall(r"^\| `(peerpulse\.[\w.]+)` \|[^|]*\|(.*)\|$", PAGE.partition("## Results")[2], re.M)
CLASSES = {"study": pp.Study, "classifier": pp.Classifier, "hdp": pp.HDP, "normaliser": pp.Normaliser}
INTERNAL = re.findall(r"`(\w+\.\w+)`", re.search(r"^These serve peerpulse itself.*?\n\n", PAGE, re.M | re.S)[0])


def find(name):
    owner, _, last = name.rpartition(".")
    return getattr(pp if owner == "pp" else CLASSES.get(owner) or import_module(owner), last)


def spelt(thing):
    """The signature as one writes a call: without types or `self`."""
    if isinstance(thing, property) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return ""
    parameters = [each for each in inspect.signature(thing).parameters.values() if each.name != "self"]
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    return str(bare).replace("'", '"').replace("<factory>", "{}")


def members(owner):
    """Without what scikit-learn gives every estimator."""
    own = {name for base in owner.__mro__ if base.__module__.startswith("peerpulse") for name in vars(base)}
    return {name for name in own if not re.fullmatch(r"_.*|set_\w+_request", name)}


def test_every_public_name_and_method_has_a_row():
    names = {f"pp.{name}" for name in pp.__all__}
    names |= {f"{variable}.{name}" for variable, owner in CLASSES.items() for name in members(owner)}
    assert sorted(names - set(ROWS)) == sorted(INTERNAL)


def test_every_signature_is_the_real_one():
    assert {name: spelt(find(name)) for name in ROWS} == ROWS


@pytest.mark.parametrize(("name", "listed"), RESULTS, ids=[name for name, _ in RESULTS])
def test_a_result_has_the_attributes_listed(name, listed):
    result = find(name)
    attributes = {*dir(result), *(field.name for field in dataclasses.fields(result))}
    assert (named := set(re.findall(r"`(\w+)", listed))) and named <= attributes
