"""Text files as UTF-8, which is all that polars reads."""

import codecs
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from eigenlens.errors import InputError, option
from eigenlens.notes import Note
from eigenlens.table.cells import quoted

# What spreadsheets save. With cp949 for euc_kr, °C is taken for Korean; with cp1257, â for Latvian.
_COMMON = "utf-8 utf-8-sig utf-16 cp932 euc_jp gb18030 euc_kr mac_roman".split()  # noqa: SIM905
_COMMON += [f"cp{page}" for page in (850, *range(1250, 1257))]
_FOR_WHOLE_WORDS = ["big5", "cp874", "koi8-r"]  # they would claim a lone ° or é
_WESTERN = "Windows-1252"  # the commonest, so it wins a near tie
_LEAST_CONFIDENCE = 0.003  # chardet's scores for a few words are this small
_BETWEEN_CELLS = re.compile(rb'[,;\t\r\n"]+')
_BLOCK_BYTES = 1 << 16
_MOST_BLOCKS = 8


class Decoded(NamedTuple):
    data: bytes  # UTF-8, without a byte-order mark
    encoding: str
    bom: bool  # whether a spreadsheet that opens the source needs the mark to open UTF-8
    notes: list[Note]


def as_utf8(data: bytes, name: str, encoding: str | None) -> bytes:
    return decode(data, name, encoding).data


def decode(data: bytes, name: str, encoding: str | None) -> Decoded:
    if not encoding and (data.isascii() or _is_utf8(data)):
        return Decoded(data.removeprefix(codecs.BOM_UTF8), "utf-8", data[:3] == codecs.BOM_UTF8, [])
    cells = [] if encoding else list(dict.fromkeys(_cells_beyond_ascii(data)))
    try:
        used = codecs.lookup(encoding or _detect(cells, name)).name
        text = data.decode(used)
    except LookupError as error:
        raise InputError(f"{option('encoding', encoding)} is not a known text encoding.") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise _refusal(f"Line {line:,} of {name} is not text in {used}") from error
    is_utf8 = used.startswith("utf-8")
    notes = []
    if cells and not used.startswith("utf"):
        done, advice = f"The text was read as {used}", f"{option('encoding')} names another."
        example = f"{done}, which gives {quoted(cells[0].decode(used, 'replace'))}."
        notes = [Note(example, advice=advice, private=True, nameless=f"{done}.")]
    converted = (data if is_utf8 else text.encode()).removeprefix(codecs.BOM_UTF8)
    return Decoded(converted, used, not is_utf8 or len(converted) < len(data), notes)


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _cells_beyond_ascii(data: bytes) -> Iterator[bytes]:
    """Of the first stretches that have any. Numbers would only drown the evidence."""

    def blocks() -> Iterator[bytes]:
        start = 0
        while start < len(data):
            end = data.find(b"\n", start + _BLOCK_BYTES) + 1 or len(data)
            yield data[start:end]
            start = end

    for block in islice((each for each in blocks() if not each.isascii()), _MOST_BLOCKS):
        yield from (cell for cell in _BETWEEN_CELLS.split(block) if not cell.isascii())


def _detect(cells: list[bytes], name: str) -> str:
    from chardet import detect_all

    sample = b"\n".join([*cells, b""])
    has_words = bool(re.search(rb"[\x80-\xff]{4}", sample))  # in another script
    candidates = _COMMON + _FOR_WHOLE_WORDS * has_words
    ranking = detect_all(sample, ignore_threshold=True, include_encodings=candidates)
    best = max(ranking, key=lambda each: each["confidence"] * (1 + (each["encoding"] == _WESTERN)))
    found = best["encoding"] if best["confidence"] >= _LEAST_CONFIDENCE else None
    # Any bytes are text in a code page, so a damaged UTF-8 file would pass as one.
    in_utf8 = sum(map(_is_utf8, cells))
    if in_utf8 > len(cells) / 10 and not (found or "").lower().startswith("utf"):
        return "utf-8"
    if not found and has_words:
        raise _refusal(f"{name} is not text in a common encoding")
    return found or _WESTERN  # lone signs, such as m² and £, belong to no language


def _refusal(cause: str) -> InputError:
    return InputError(f"{cause}. Save it as UTF-8, or name its encoding with {option('encoding')}.")
