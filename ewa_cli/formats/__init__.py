"""One module per file format, read or written. Nothing here renders."""
