"""Corpus statistics, annotation coverage and the validation split."""
