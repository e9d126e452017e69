"""External resources, such as spaCy pipelines, that a model copies into its archive."""
