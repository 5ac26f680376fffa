"""What was imported, what was left out, and why."""

from collections import Counter, defaultdict

import polars as pl

from peerpulse.pipeline.importing import Imported, imports
from peerpulse.report.blocks import Block, Flow, Note, Section, Stage
from peerpulse.report.source import Source
from peerpulse.sources.batch import total
from peerpulse.sources.filters import import_filters
from peerpulse.sources.options import ReadOptions
from peerpulse.study.forgetting import not_redone
from peerpulse.study.key import keeps_identities


def build(source: Source) -> Section:
    files = imports(source.folder)
    blocks: list[Block] = [Flow(_stages(source, files))]
    blocks += [
        Note(f"{each.file} was not read to its end, so its counts are partial.") for each in files if not each.complete
    ]
    notes = sum((Counter(each.notes) for each in files), Counter[str]())
    blocks += [Note(f"On import: {count:,} {note}.") for note, count in notes.items()]
    if steps := not_redone(source.folder):
        blocks.append(Note(f"Removed when posts were forgotten, and not yet run again: {', '.join(steps)}."))
    intro = "Every row of the imported files is accounted for."
    return Section(
        "Included posts", intro, blocks, methods=[_data(source, files), *_import_filters(files), _cohort(source, files)]
    )


def _stages(source: Source, files: list[Imported]) -> list[Stage]:
    rejected = sum((Counter(each.rejected) for each in files), Counter[str]())
    dropped = [(count, reason) for reason, count in rejected.most_common()]
    filtered = total(each.filtered for each in files)
    dropped += [(count, f"outside the import filter “{name}”") for name, count in filtered.items()]
    dropped.append((sum(each.repeats for each in files), "repeat of a post already read"))
    dropped.append((sum(each.forgotten for each in files), "forgotten (removed on request)"))
    kept = sum(each.added for each in files)
    stages = [Stage(kept + sum(count for count, _ in dropped), "rows read", dropped)]

    if filters := source.selection.filters:
        passing = [
            pl.all_horizontal(f.passes for f in filters[: i + 1]).sum().alias(str(i)) for i in range(len(filters))
        ]
        left = [kept, *source.folder.scan("posts").select(passing).collect().row(0)]
        failed = [(left[i] - left[i + 1], f"outside the filter “{f.name}”") for i, f in enumerate(filters)]
        stages.append(Stage(kept, "posts in the study", failed))

    posts, counts = len(source.posts), source.counts
    unlabelled = [
        (posts - counts.analysed, "not analysed yet"),
        (counts.foreign, "not in English"),
        (counts.analysed - counts.foreign - counts.labelled, "no sentence"),
    ]
    stages.append(Stage(posts, "posts in the cohort" if filters else "posts in the study", unlabelled))
    stages.append(Stage(counts.labelled, f"posts labelled, with {counts.sentences:,} sentences"))
    return [Stage(s.count, s.label, [(count, why) for count, why in s.dropped if count]) for s in stages]


def _data(source: Source, files: list[Imported]) -> str:
    read = "; ".join(map(_file, files[:10]))
    more = f"; and {len(files) - 10} more files" if len(files) > 10 else ""
    privacy = (
        "Account names were kept as imported."
        if keeps_identities(source.folder)
        else "On import, authors, mentions, profile links, e-mail addresses and phone numbers were replaced with"
        " keyed pseudonyms."
    )
    return f"Posts were read from {read}{more}. A post that occurred more than once was kept once. {privacy}"


def _file(file: Imported) -> str:
    columns = ", ".join(f"{role} from “{name}”" for role, name in file.columns.items())
    return f"{file.file} ({file.format}; {columns})" if columns else f"{file.file} ({file.format})"


def _import_filters(files: list[Imported]) -> list[str]:
    """A sentence for each different set of filters."""
    names = defaultdict(list)
    for each in files:
        if filters := import_filters(ReadOptions(**each.options)):
            names["; and ".join(one.description for one in filters)].append(each.file)
    return [
        f"Only posts that {wording} were imported" + ("." if len(some) == len(files) else f" from {', '.join(some)}.")
        for wording, some in names.items()
    ]


def _cohort(source: Source, files: list[Imported]) -> str:
    if not source.selection.filters:
        return "No further filter was applied." if _import_filters(files) else "No filter was applied."
    return f"The cohort is the posts that {'; and '.join(each.description for each in source.selection.filters)}."
