// A small student of the default recipe: `nnre train --recipe distilled --unlabeled ...`.
local dropout = 0.1;

(import 'default.jsonnet') + {
  data_loader+: { batch_size: 16 },
  model+: {
    embedder+: {
      source: 'sentence-transformers/all-MiniLM-L6-v2',
      layer_count: 4,
      precision: 'int8',
      average_layers: false,
      frozen_fraction: 0,
    },
    encoder+: { dropout: dropout },
    entity_scorer+: { hidden_dim: 128, dropout: dropout },
    relation_scorer+: { hidden_dim: 128, dropout: dropout },
  },
  trainer+: {
    usual_epochs: 10,
    frozen_epoch_fraction: 0,
    optimizer+: { parameter_groups: [[['pretrained'], { lr: 3e-4 }]] },
  },
}
