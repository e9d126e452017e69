"""Parsing code that several formats share."""
