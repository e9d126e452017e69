"""Robust information extraction with perceptrons (Surdeanu and Ciaramita 2007).

It needs only numpy and numba. `extractor` predicts and `training_loop` trains.
"""
