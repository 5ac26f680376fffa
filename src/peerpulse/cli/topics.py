"""The topics command."""

from typing import TYPE_CHECKING, Annotated

import typer

from peerpulse.cli.options import filtered_study, shared, with_scheduler
from peerpulse.cli.terminal import say, show_table
from peerpulse.errors import PeerpulseError

if TYPE_CHECKING:
    from peerpulse.api.study import Study

app = typer.Typer()
_MOST_ROWS = 100


@app.command(rich_help_panel="Further analyses")
@shared(study=with_scheduler(filtered_study))
def topics(
    study: "Study",
    epoch: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="An epoch's length, such as 3d or 6w; or auto.")
    ] = None,
    step: Annotated[str | None, typer.Option(metavar="LENGTH", help="How often an epoch starts; or auto.")] = None,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="evidence, or recipe for independent fits per epoch.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Another seed shows which topics are stable.")] = None,
    coverage: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The share of the text that the vocabulary covers: 0.9.")
    ] = None,
    pages: Annotated[
        bool | None, typer.Option("--pages/--no-pages", help="Read followed links in place of the posts with them.")
    ] = None,
    refit: Annotated[bool, typer.Option("--refit", help="Start afresh instead of extending the topics.")] = False,
    name: Annotated[
        list[str] | None, typer.Option(metavar="NUMBER=NAME", help="Give a topic your own name. Repeatable.")
    ] = None,
) -> None:
    """Find topics, and when they are born, split, merge and die. The study remembers the options."""
    names = [_name(text) for text in name or []]
    if study.topics(
        epoch=epoch, step=step, method=method, seed=seed, coverage=coverage, pages=pages, refit=refit
    ).is_empty():
        return
    for topic, text in names:
        study.rename_topic(topic, text)
    found, events = study.table("topics"), study.table("topic_events")
    rows = found.head(_MOST_ROWS).select("topic", "label", "posts", "share").rows()
    show_table(["Topic", "Label", "Texts", "Share"], [(*row[:3], f"{row[3]:.1%}") for row in rows])
    if len(events):
        rows = events.head(_MOST_ROWS).select("time", "kind", "evidence").rows()
        show_table(["Date", "Event", "Evidence"], [(time.date(), *rest) for time, *rest in rows])
    shown = f", of which the first {_MOST_ROWS} are shown" if max(len(found), len(events)) > _MOST_ROWS else ""
    say(f"{len(found):,} topics and {len(events):,} events{shown}. For charts: peerpulse report --study {study.path}")
    if undated := len(study.table("topic_undated")):
        say(f"{undated} more changes fall in gaps in the data and have no date. They are in the table topic_undated.")


def _name(text: str) -> tuple[int, str]:
    number, equals, name = text.partition("=")
    if not (equals and number.strip().isdecimal()):
        raise PeerpulseError(f'--name {text!r} needs a topic\'s number. Write it as in --name "4=Side effects".')
    return int(number), name
