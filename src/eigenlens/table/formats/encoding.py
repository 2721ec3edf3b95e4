"""Text files as UTF-8, which is all that polars reads."""

from codecs import BOM_UTF8

from eigenlens.errors import InputError, option


def as_utf8(data: bytes, name: str, encoding: str | None) -> bytes:
    from charset_normalizer import from_bytes

    if encoding:
        try:
            return data.decode(encoding).encode().removeprefix(BOM_UTF8)
        except (LookupError, UnicodeError) as error:
            raise InputError(
                f"{name} cannot be read with {option('encoding', encoding)}: {error}."
            ) from error
    # No chunk is scored as prose, which a table is not: a UTF-8 minus sign would lose to three
    # Windows characters.
    match = from_bytes(
        data,
        steps=1,
        chunk_size=0,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. "
            f"If it is text, name its encoding, as in {option('encoding', 'cp1251')}."
        )
    return (data if match.encoding == "utf_8" else str(match).encode()).removeprefix(BOM_UTF8)
