"""The packaged training configs, and their adaptation to a corpus."""
