from peerpulse.report.blocks import Section
from peerpulse.report.source import Source


def build(source: Source) -> Section | None:
    return None
