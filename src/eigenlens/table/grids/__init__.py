"""Finding the table in a text file or a sheet: separator, header, body and footnotes."""
