"""Splits text into words and sentences."""
