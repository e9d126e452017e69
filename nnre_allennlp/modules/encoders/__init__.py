"""Encoders, which give each word a contextual state."""
