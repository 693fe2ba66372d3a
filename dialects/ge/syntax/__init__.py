"""The custom syntax, parsed with xDSL's parser. docs/dialect.md describes it."""
