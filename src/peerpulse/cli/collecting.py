"""Collecting posts: a command for each service."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from peerpulse.cli.options import shared, whole_study
from peerpulse.cli.terminal import TerminalProgress, say

if TYPE_CHECKING:
    from peerpulse.api.study import Study

_PARTIAL = 3  # the exit status; 1 is an error and 2 a wrong option

app, services = typer.Typer(), typer.Typer(no_args_is_help=True)
app.add_typer(
    services,
    name="collect",
    help="Fetch posts from a forum or platform into a study. Run it again to resume, or to get what is new.",
    rich_help_panel="From posts to a report",
)

Options = dict[str, Any]
Server = Annotated[str | None, typer.Option(metavar="URL", help="Ask this server in place of the service's own.")]
Queries = Annotated[list[str], typer.Argument(metavar="QUERY", help="Searches, in the service's own syntax.")]


def _pace(
    limit: Annotated[int | None, typer.Option(help="Stop after about this many posts in this run.")] = None,
    delay: Annotated[float, typer.Option(metavar="SECONDS", help="The pause between requests.")] = 1.0,
    restart: Annotated[bool, typer.Option("--restart", help="Begin again. No post is stored twice.")] = False,
    keep_identities: Annotated[bool, typer.Option("--keep-identities", help="Store accounts as they are.")] = False,
) -> Options:
    return {"limit": limit, "delay": delay, "restart": restart, "keep_identities": keep_identities}


def _dates(
    since: Annotated[str | None, typer.Option(metavar="DATE", help="From this day, month or year.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="To the end of this day, month or year.")] = None,
) -> Options:
    return {"since": since, "until": until}


_collecting = shared(study=whole_study, dates=_dates, pace=_pace)


def _collect(study: "Study", service: str, *targets: str | Path, **options: Any) -> None:
    if not study.collect(service, *targets, **options).complete:
        raise typer.Exit(_PARTIAL)


@services.command()
@_collecting
def discourse(
    study: "Study",
    dates: Options,
    pace: Options,
    url: Annotated[str, typer.Argument(help="The address of the forum, or of a category, tag or topic.")],
) -> None:
    """A Discourse forum."""
    _collect(study, "discourse", url, **dates, **pace)


@services.command()
@_collecting
def forum(
    study: "Study",
    dates: Options,
    pace: Options,
    urls: Annotated[list[str], typer.Argument(metavar="URL", help="Lists of threads, or threads, on one site.")],
    threads: Annotated[
        str | None, typer.Option(metavar="PATTERN", help="What threads' addresses contain; * is a wildcard.")
    ] = None,
    day_first: Annotated[bool | None, typer.Option("--day-first/--month-first", help="How to read 03/04/2021.")] = None,
) -> None:
    """Any other forum, page by page, obeying its robots.txt."""
    _collect(study, "forum", *urls, threads=threads, day_first=day_first, **dates, **pace)


@services.command()
@_collecting
def mastodon(
    study: "Study",
    dates: Options,
    pace: Options,
    hashtags: Annotated[list[str], typer.Argument(metavar="HASHTAG", help="With or without the #.")],
    server: Annotated[str, typer.Option(metavar="URL", help="The server whose view is wanted.")],
) -> None:
    """Hashtags, as one Mastodon server sees them."""
    _collect(study, "mastodon", *hashtags, server=server, **dates, **pace)


@services.command()
@_collecting
def bluesky(study: "Study", dates: Options, pace: Options, queries: Queries, server: Server = None) -> None:
    """Search Bluesky. Needs BLUESKY_HANDLE and BLUESKY_APP_PASSWORD."""
    _collect(study, "bluesky", *queries, server=server, **dates, **pace)


@services.command()
@_collecting
def bluesky_feed(
    study: "Study",
    dates: Options,
    pace: Options,
    accounts: Annotated[list[str], typer.Argument(metavar="ACCOUNT", help="Handles or DIDs.")],
    server: Server = None,
) -> None:
    """The posts and reposts of Bluesky accounts."""
    _collect(study, "bluesky-feed", *accounts, server=server, **dates, **pace)


@services.command()
@_collecting
def x(study: "Study", dates: Options, pace: Options, queries: Queries, server: Server = None) -> None:
    """Search the last seven days of X. Needs X_BEARER_TOKEN, as all of X does."""
    _collect(study, "x", *queries, server=server, **dates, **pace)


@services.command()
@_collecting
def x_archive(study: "Study", dates: Options, pace: Options, queries: Queries, server: Server = None) -> None:
    """Search X's full archive."""
    _collect(study, "x-archive", *queries, server=server, **dates, **pace)


@services.command()
@shared(study=whole_study, pace=_pace)
def x_mentions(
    study: "Study",
    pace: Options,
    people: Annotated[Path, typer.Argument(help="A CSV file with the columns handle and died.")],
    server: Server = None,
) -> None:
    """Mentions of people on X before and after their deaths, for a silver data set."""
    _collect(study, "x-mentions", people, server=server, **pace)


@services.command()
def x_accounts(
    names: Annotated[list[str], typer.Argument(metavar="HANDLE", help="Handles, or ids with --ids.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .xlsx, .parquet or .jsonl file.")],
    ids: Annotated[bool, typer.Option("--ids", help="The names are numeric ids.")] = False,
    server: Server = None,
) -> None:
    """Look up X accounts: id, name, date of joining, and whether suspended. They go to a file, not a study."""
    from peerpulse.api.collecting import look_up_x_accounts
    from peerpulse.study.export import write_table

    accounts = look_up_x_accounts(names, ids=ids, server=server, progress=TerminalProgress())
    write_table(accounts.lazy(), out)
    say(f"{len(accounts):,} account(s) written to {out}.")
