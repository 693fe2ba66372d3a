"""The converters of layers. Importing a module registers its."""
