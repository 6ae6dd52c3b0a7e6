"""Sizes past which input is refused. They are well above real use; docs/files.md states them."""

FILE_BYTES = 2_000_000_000
COLUMNS = 20_000
# JSON Lines may leave keys out, so that a small file can stand for a huge table.
JSON_CELLS = 100_000_000
CELL_CHARACTERS = 1_000_000
# At four bytes a character this still fits one entry of a PostgreSQL index.
ID_CHARACTERS = 500
MEDIA_BYTES = 50_000_000
DOWNLOAD_SECONDS = 30.0
