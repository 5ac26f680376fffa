"""The limits on input, all set well above real exports. docs/importing.md states them."""

RECORD_CHARS = 16_000_000
TEXT_CHARS = 1_000_000
COLUMNS = 2_000
NESTING = 100

# A compressed file may grow to whichever of these two is larger. Real exports grow 3 to 30 times.
UNPACKED_BYTES = 64_000_000
UNPACKED_RATIO = 500

FILES = 500_000  # in one folder or zip

# A sheet is held in memory whole, at 32 bytes a cell, empty or not, and at over twice that while it is read.
WORKBOOK_BYTES = 2_000_000_000
SHEET_CELLS = 50_000_000


def unpacked(packed: int) -> int:
    """The most that so many compressed bytes may become."""
    return max(UNPACKED_BYTES, UNPACKED_RATIO * packed)
