"""Options that several commands share, each declared once.

`@shared(study=open_study)` gives a command all of `open_study`'s options, and passes its result as `study`.
"""

import inspect
from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from peerpulse.errors import PeerpulseError

if TYPE_CHECKING:
    from peerpulse.api.study import Study

Command = Callable[..., None]
_FILTERS, _READING, _IMPORT_FILTERS = "Filters", "Reading files", "Import filters (other posts never enter the study)"

Folder = Annotated[Path, typer.Option("--study", metavar="DIR", help="The study folder.", show_default=False)]
Fast = Annotated[bool, typer.Option("--fast", help="Use the static model: much quicker, a little less accurate.")]
By = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Group by this column. Repeatable.")]
Title = Annotated[str | None, typer.Option(help="The report's title. By default, the folder's name.")]

_Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster, over a shared folder.")
]


def shared(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        options = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @wraps(command)
        def call(**values: Any) -> None:
            made = {name: groups[name](**{option: values.pop(option) for option in options[name]}) for name in groups}
            command(**values, **{name: value for name, value in made.items() if name in own})

        own = inspect.signature(command).parameters
        listed = [p for name, p in own.items() if name not in groups] + [
            p for each in options.values() for p in each.values()
        ]
        call.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in listed])  # type: ignore[attr-defined]
        call.__annotations__ = {p.name: p.annotation for p in listed}
        return call

    return decorate


def _filter(*names: str, metavar: str | None = None, text: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=_FILTERS)


def whole_study(folder: Folder) -> "Study":
    from peerpulse.api.study import Study
    from peerpulse.cli.terminal import TerminalProgress

    return Study(folder, progress=TerminalProgress())


def filtered_study(
    folder: Folder,
    since: Annotated[
        str | None, _filter(metavar="DATE", text="From this day, month or year: 2024-03-31, 2024-03, 2024.")
    ] = None,
    until: Annotated[str | None, _filter(metavar="DATE", text="To the end of this day, month or year.")] = None,
    keyword: Annotated[
        list[str] | None, _filter(metavar="WORD", text="Posts with any such word or phrase; * is a wildcard.")
    ] = None,
    where: Annotated[
        list[str] | None, _filter(metavar="COLUMN=VALUE", text="Posts with this value. Repeatable.")
    ] = None,
    exclude_author: Annotated[
        list[str] | None, _filter(metavar="NAME", text="Leave out an account or pseudonym.")
    ] = None,
    exclude_bots: Annotated[bool, _filter("--exclude-bots", text="Leave out bots.")] = False,
    exclude_moderators: Annotated[bool, _filter("--exclude-moderators", text="Leave out moderators.")] = False,
) -> "Study":
    from peerpulse.study.cohort import Cohort

    values = defaultdict(list)
    for condition in where or []:
        column, equals, value = condition.partition("=")
        if not equals:
            raise PeerpulseError(f"--where {condition!r} has no '='. Write it as in --where forum=diabetes.")
        values[column.strip()].append(value)
    study = whole_study(folder)
    study.cohort = Cohort(since, until, keyword or (), values, exclude_author or (), exclude_bots, exclude_moderators)
    return study


def with_scheduler(opening: Callable[..., "Study"]) -> Callable[..., "Study"]:
    """The same way to open a study, with the option --scheduler."""

    def open_study(scheduler: str | None, **options: Any) -> "Study":
        study = opening(**options)
        if scheduler:
            study.use_scheduler(scheduler)
        return study

    option = inspect.Parameter("scheduler", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_Scheduler)
    open_study.__signature__ = inspect.Signature([*inspect.signature(opening).parameters.values(), option])  # type: ignore[attr-defined]
    return open_study


def _reading(*names: str, metavar: str | None = None, text: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=_READING, show_default=False)


def _column(role: str, holds: str) -> Any:
    return _reading(f"--{role}-column", metavar="NAME", text=f"The column with {holds}.")


def _only(name: str, metavar: str, text: str) -> Any:
    return typer.Option(f"--import-{name}", metavar=metavar, help=text, rich_help_panel=_IMPORT_FILTERS)


def reading(
    text: Annotated[str | None, _column("text", "the text")] = None,
    title_column: Annotated[str | None, _column("title", "a title to put before the text")] = None,
    time: Annotated[str | None, _column("time", "the time of posting")] = None,
    id_column: Annotated[str | None, _column("id", "the post's id")] = None,
    author: Annotated[str | None, _column("author", "the author")] = None,
    thread: Annotated[str | None, _column("thread", "the thread's id")] = None,
    parent: Annotated[str | None, _column("parent", "the id of the post replied to")] = None,
    day_first: Annotated[bool | None, _reading("--day-first/--month-first", text="How to read 03/04/2021.")] = None,
    timezone: Annotated[
        str, _reading(metavar="ZONE", text="The zone of times that name none. By default UTC.")
    ] = "UTC",
    sheet: Annotated[str | None, _reading(metavar="NAME", text="The sheet of an xlsx file.")] = None,
    encoding: Annotated[str | None, _reading(metavar="NAME", text="The encoding of a text file.")] = None,
    keep_identities: Annotated[bool, _reading("--keep-identities", text="Store accounts without pseudonyms.")] = False,
    import_keyword: Annotated[
        list[str] | None, _only("keyword", "WORD", "Posts with this word or a derivative. Repeatable.")
    ] = None,
    import_community: Annotated[
        list[str] | None, _only("community", "NAME", "Posts in this subreddit or forum. Repeatable.")
    ] = None,
    import_language: Annotated[
        list[str] | None, _only("language", "CODE", "Posts in this language, such as en. Repeatable.")
    ] = None,
    import_since: Annotated[str | None, _only("since", "DATE", "Posts from this day, month or year on.")] = None,
    import_until: Annotated[str | None, _only("until", "DATE", "Posts to the end of this day, month or year.")] = None,
) -> dict[str, Any]:
    filters = {"keywords": import_keyword, "communities": import_community, "languages": import_language}
    dates = {"since": import_since, "until": import_until}
    columns = {"text": text, "title": title_column, "time": time, "id": id_column, "author": author}
    more = {"thread": thread, "parent": parent, "day_first": day_first, "timezone": timezone, "sheet": sheet}
    return columns | more | filters | dates | {"encoding": encoding, "keep_identities": keep_identities}


def models(
    models_folder: Annotated[
        Path | None, typer.Option("--models", metavar="DIR", help="A folder filled by `peerpulse models`; no download.")
    ] = None,
) -> None:
    if models_folder:
        from peerpulse.models.base import use_models

        use_models(models_folder)
