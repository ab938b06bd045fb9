"""One module per import format, each with `read`, over the shared `files`, `documents` and `fields`."""
