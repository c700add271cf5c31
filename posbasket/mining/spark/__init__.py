"""The optional Spark backend, which runs in a subprocess."""
