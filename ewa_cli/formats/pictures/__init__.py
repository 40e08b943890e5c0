"""Writers of stills and videos, and of files that appear whole or not at all."""
