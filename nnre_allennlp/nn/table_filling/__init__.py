"""Table filling (Zhang, Zhang and Fu 2017), independent of any network or trainer.

tables = Tables(constraints, steps, diagonal_scorer, cell_scorer)
annotations = decode_tables(tables, beam_size=5)
loss = compute_global_loss(tables, GoldTables(annotations, labels, steps), beam_size=5)
"""
