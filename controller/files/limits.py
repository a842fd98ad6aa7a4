"""How much a file may hold."""

MEGABYTE = 2**20

MAX_FILE_BYTES = 20 * MEGABYTE
MAX_UNPACKED_BYTES = 50 * MEGABYTE  # of a workbook, which is a zip archive
MAX_ARCHIVE_MEMBERS = 1_000
MAX_ROWS = 50_000
MAX_COLUMNS = 256
MAX_CELLS = 2_000_000  # rows times columns
MAX_CODE_CHARACTERS = 80
MAX_TEMPLATE_CHARACTERS = 100_000
MAX_FILLED_CHARACTERS = 2_000_000  # what a template may come to
