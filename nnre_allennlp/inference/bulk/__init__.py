"""Bulk prediction for `nnre predict`: the job, its executors and its outputs.

Ray is optional, so the module that imports it has an underscore, which `--include-package` skips.
"""
