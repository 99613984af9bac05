"""The version, in a module of its own so that any stage can import it."""

VERSION = "0.3.0"
