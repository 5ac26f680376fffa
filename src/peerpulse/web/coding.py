"""Coding, adjudicating, and watching agreement."""

from dataclasses import dataclass
from typing import Any

import polars as pl
from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from peerpulse.coding.codebook import NONE, SUB, UNSURE, Codebook
from peerpulse.pipeline import coding_progress, labels
from peerpulse.pipeline.browsing_coding import LONGEST_NOTE, Desk, Role
from peerpulse.study.labels import LabelStore
from peerpulse.web.bench import bench

pages = Blueprint("coding", __name__)
# What shows one coder's work to another, and so is not served with --coder.
shared_pages = Blueprint("agreeing", __name__)
_KEYS = "123456789abcdefghijklmopqrstuvwxy"  # n writes a note, and z undoes


@dataclass(frozen=True)
class Option:
    code: str
    name: str
    definition: str
    key: str
    is_sub: bool = False


@pages.get("/code")
def choose() -> str:
    store, books = LabelStore(bench().folder), []
    for book in store.codebooks().values():
        drawn = store.sampled(book.name).filter(~pl.col("known")).n_unique(["post_id", "position"])
        books.append((book, drawn, store.current(book.name)["coder"].unique().sort().to_list()))
    return render_template("codebooks.html", books=books)


@pages.get("/code/desk")
def desk() -> str:
    at, item = _desk(), request.args.get("item")
    place = at.place(item) if item else at.next_open()
    shown: dict[str, Any] = {}
    if place is not None:
        shown = bench().texts.get(at.book, at.items, place) | {"item": at.items["item"][place]}
        (shown["chosen"], shown["note"]), (shown["votes"], shown["notes"]) = at.chosen(place), at.votes(place)
    return render_template(
        "desk.html",
        desk=at,
        place=place,
        shown=shown,
        options=_options(at.book),
        who=_who(at),
        longest=LONGEST_NOTE,
        whole_answers=(NONE, UNSURE),
    )


@pages.post("/code/desk")
def answer() -> ResponseReturnValue:
    at, form = _desk(), request.form
    action, note = form.get("action"), form.get("note", "")
    if action == "undo":
        return _go(at, at.undo())
    if action == "last":
        return _go(at, at.items["item"][-1])
    place = at.place(form["item"])
    if "code" in form:
        at.choose(place, form["code"], note)
    elif note != at.chosen(place)[1]:
        at.annotate(place, note)
    onward: int | None = place
    if action == "previous":
        onward = max(place - 1, 0)
    elif action == "next":
        onward = place + 1 if place + 1 < len(at.items) and place not in at.open else at.next_open(place)
    elif action == "open" or ("code" in form and (not at.book.multiple or form["code"] in (NONE, UNSURE))):
        onward = at.next_open(place)
    return _go(at, None if onward is None else at.items["item"][onward])


@shared_pages.get("/code/agreement")
def agreement() -> str:
    folder, book = bench().folder, labels.find_codebook(bench().folder, request.args.get("codebook"))
    answers = coding_progress.coders_labels(folder, bench().study.selection(), book)
    is_shared = answers.select("post_id", "position").is_duplicated().any()
    coders = (
        LabelStore(folder)
        .current(book.name)
        .group_by("coder", "adjudicator")
        .agg(answered=pl.len(), unsure=pl.col("labels").null_count())
    )
    outcomes = coding_progress.outcome_counts(labels.outcomes(folder, book))
    return render_template(
        "agreement.html",
        book=book,
        coders=coders.sort("adjudicator", "coder").to_dicts(),
        outcomes={coding_progress.OUTCOME_NAMES[name]: count for name, count in outcomes.items()},
        measures=coding_progress.measure_agreement(answers, book).to_dicts() if is_shared else [],
    )


def _desk() -> Desk:
    asked, only = request.args, bench().coder
    role = Role(
        only or asked.get("coder", "").strip(), not only and asked.get("role") == "adjudicator", "fewer" in asked
    )
    return Desk(bench().folder, labels.find_codebook(bench().folder, asked.get("codebook")), role)


def _who(at: Desk) -> dict[str, Any]:
    role = "adjudicator" if at.role.adjudicator else None
    return {"codebook": at.book.name, "coder": at.role.name, "role": role, "fewer": "on" if at.role.fewer else None}


def _go(at: Desk, item: str | None) -> ResponseReturnValue:
    return redirect(url_for("coding.desk", **_who(at), item=item), 303)


def _options(book: Codebook) -> list[Option]:
    options = [
        Option(code, code.rpartition(SUB)[2], definition, _KEYS[place : place + 1], SUB in code)
        for place, (code, definition) in enumerate(book.definitions.items())
    ]
    none = [Option(NONE, "None of these", "", "0")] if book.multiple else []
    return [*options, *none, Option(UNSURE, "Unsure", "", "?")]
