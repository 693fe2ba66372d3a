"""Makes a model small enough to read or to send: a part of it, or no weights."""
