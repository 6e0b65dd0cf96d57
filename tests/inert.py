"""What it means for output to be safe from the names in it. It shares no table with the product."""

import csv
import io
import json
import re
import unicodedata

# Controls, invisible formatting such as direction marks, and line separators.
ACTIVE_CATEGORIES = {"Cc", "Cf", "Zl", "Zp"}


def active_characters(text):
    return {c for c in text if unicodedata.category(c) in ACTIVE_CATEGORIES}


def text_of(output):
    """Fails unless the bytes are UTF-8 with nothing active in them but the ends of lines."""
    text = output.decode()
    assert active_characters(text) <= {"\n"}, ascii(text)
    return text


def records_of(output):
    return [json.loads(line) for line in text_of(output).splitlines()]


def rows_of(output):
    """Fails unless every row is as long as the header, and no cell opens a formula."""
    header, *rows = csv.reader(io.StringIO(text_of(output)), strict=True)
    for cell in (cell.lstrip() for row in (header, *rows) for cell in row):
        assert not cell.startswith(tuple("=+-@")) or re.fullmatch(r"-[\d.]+", cell), cell
    return [dict(zip(header, row, strict=True)) for row in rows]
