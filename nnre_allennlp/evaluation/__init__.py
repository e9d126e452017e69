"""Evaluates predictions against gold: scores, analyses, significance and the HTML report."""
