"""Readers and writers of annotated corpora, one module per format."""
