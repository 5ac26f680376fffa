"""Has this member died? And a data set for studying that question."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from peerpulse.cli.options import filtered_study, models, shared
from peerpulse.cli.terminal import TerminalProgress, command_line, console, printable, say, show_table
from peerpulse.errors import PeerpulseError
from peerpulse.text.entities import decoded

if TYPE_CHECKING:
    from peerpulse.api.study import Study
    from peerpulse.deaths.cohort import Deceased

app = typer.Typer()
_PANEL = "Deaths of members"
_EXCERPT, _SHOWN_COUNTRIES = 240, 15

Platform = Annotated[str | None, typer.Option(help="x, bluesky, mastodon, reddit or instagram.")]
Suspended = Annotated[Path | None, typer.Option(metavar="FILE", help="Suspended handles to leave out, one a line.")]


def _verdict(text: str) -> Any:
    return typer.Option(metavar="NAME", help=f"{text} Repeatable.", rich_help_panel="Reviewing")


@app.command(rich_help_panel=_PANEL)
@shared(study=filtered_study, models=models)
def deaths(
    study: "Study",
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME", help="Handles or names. By default, all who are mentioned."),
    ] = None,
    members: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A member to a line: a handle, then other names.")
    ] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Also list the candidates of earlier runs.")] = False,
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="Use a model from `peerpulse train`.")] = None,
    base_rate: Annotated[float | None, typer.Option(help="The share expected to have died. By default 0.02.")] = None,
    thorough: Annotated[bool, typer.Option("--thorough", help="Read every mention in full; no quick screen.")] = False,
    confirm: Annotated[list[str] | None, _verdict("Record that this person has died.")] = None,
    dismiss: Annotated[list[str] | None, _verdict("Record a false alarm.")] = None,
    reopen: Annotated[list[str] | None, _verdict("Withdraw a verdict.")] = None,
    note: Annotated[str | None, typer.Option(help="Keep this with the verdict.", rich_help_panel="Reviewing")] = None,
) -> None:
    """List members who seem to have died, for a person to confirm or dismiss."""
    from peerpulse.deaths.identity import BASE_RATE

    if confirm or dismiss or reopen:
        for verdict, some in (("confirmed", confirm), ("dismissed", dismiss), (None, reopen)):
            for name in some or []:
                study.review_death(name, verdict, note=note)
                say(f"{name}: {verdict or 'open again'}.")
        return
    if names and members:
        raise PeerpulseError("Give names or --members, not both.")
    found = study.deaths(
        members or names or None,
        model=model,
        base_rate=BASE_RATE if base_rate is None else base_rate,
        thorough=thorough,
        everyone=everyone,
        identities=study.key_file is not None and study.key_file.is_file(),
    )
    for candidate in found.iter_rows(named=True):
        console().print("\n".join(map(printable, _card(candidate))), end="\n\n", soft_wrap=True)
    people, new = len(study.table("death_findings")), len(found.filter(status="new"))
    waiting = len(study.table("deaths").filter(status="waiting")) - new
    say(f"{people:,} mentioned member(s) assessed: {new:,} new candidate(s).")
    if waiting and not everyone:
        say(f"{waiting:,} listed earlier still wait(s) for a verdict; --all shows them.")
    if new or waiting:
        say("These are not confirmed deaths. Check each, then run this with --confirm NAME or --dismiss NAME.")


def _card(candidate: dict[str, Any]) -> list[str]:
    lines = [f"{candidate['subject']} ({candidate['status']})"]
    if (probability := candidate["probability"]) is not None:
        chance = "over 99%" if probability > 0.99 else f"{probability:.0%}"
        when = f"; likely date {candidate['date']} ({candidate['date_basis']})" if candidate["date"] else ""
        lines += [
            f"  Probability {chance}{when}; {candidate['reports']:,} report(s), {candidate['voices']:,} independent"
        ]
    for post in candidate["evidence"]:
        text = " ".join(decoded(post["text"]).split())
        start = max(0, text.find(post["words"][0]) - _EXCERPT // 2) if post["words"] and len(text) > _EXCERPT else 0
        excerpt = "…" * bool(start) + text[start : start + _EXCERPT] + "…" * (len(text) > start + _EXCERPT)
        source = " ".join(filter(None, [post["time"] and f"{post['time']:%Y-%m-%d}", post["author"]]))
        lines += [f"  {source}: {excerpt}" + (f"  [{', '.join(post['words'])}]" if post["words"] else "")]
    lines += [f"  Against: {'; '.join(candidate['against']) or 'nothing found'}"]
    return lines + ([f"  Note: {candidate['note']}"] if candidate["note"] else [])


@app.command(rich_help_panel=_PANEL)
def deceased(
    out: Annotated[Path, typer.Option(metavar="FILE", help="Write the people here; `silver` reads .csv.")],
    file: Annotated[Path | None, typer.Argument(help="A CSV file to use in place of Wikidata.")] = None,
    platform: Platform = None,
    suspended: Suspended = None,
    endpoint: Annotated[str | None, typer.Option(metavar="URL", help="Another Wikidata query service.")] = None,
) -> None:
    """List people with a date of death and an account (by default on X), and summarise them."""
    from peerpulse.api.deaths import deceased_people
    from peerpulse.study.export import write_table

    chosen = deceased_people(
        file, platform=platform, suspended=suspended or (), endpoint=endpoint, progress=TerminalProgress()
    )
    write_table(chosen.people.lazy(), out)
    _say_cohort(chosen)
    for (by,), rows in chosen.summary().group_by("by", maintain_order=True):
        shown = [(value, people) for _, value, people in rows.iter_rows()]
        if by == "country" and (rest := shown[_SHOWN_COUNTRIES:]):
            shown[_SHOWN_COUNTRIES:] = [(f"{len(rest)} more", sum(people for _, people in rest))]
        show_table([by.capitalize(), "People"], shown)
    say(f"Wrote {out}")


@app.command(rich_help_panel=_PANEL)
@shared(study=filtered_study, models=models)
def silver(
    study: "Study",
    people: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV file with the columns handle and died.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the units here.")] = None,
    platform: Platform = None,
    suspended: Suspended = None,
    seed: Annotated[int, typer.Option(min=0, help="For drawing mentions, undersampling and the split.")] = 0,
) -> None:
    """Build a data set of masked mentions from before and after these people died, labelled by date."""
    from peerpulse.api.deaths import deceased_people
    from peerpulse.deaths.silver import SPLITS

    chosen = deceased_people(people, platform=platform, suspended=suspended or ())
    _say_cohort(chosen)
    units = study.silver_units(chosen, seed=seed)
    parts = {name: units.filter(split=name) for name in SPLITS}
    show_table(
        ["Split", "People", "Alive units", "Deceased units"],
        [
            (name, part["person"].n_unique(), len(part.filter(label="alive")), len(part.filter(label="deceased")))
            for name, part in parts.items()
        ],
    )
    later = command_line("export silver", study=study.path, out="units.csv")
    say(f"Wrote {study.export('silver', out)}" if out else f"To take them out: {later}")


def _say_cohort(chosen: "Deceased") -> None:
    lines = [f"Kept {len(chosen.people):,} people.", *(f"Left out {n:,} {why}" for why, n in chosen.dropped.items())]
    say("\n  ".join(lines))
