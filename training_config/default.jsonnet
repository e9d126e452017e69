// The recipe of `nnre train`, for a few hundred sentences. The scorers first train on the cached
// states of the frozen encoder, and then with its upper half.
local dropout = 0.3;

(import 'transformer.jsonnet') + {
  data_loader+: { batch_size: 8 },
  model+: {
    embedder+: { average_layers: true, frozen_fraction: 0.5, masking: 0 },
    encoder+: { dropout: dropout },
    entity_scorer: { type: 'factored', dropout: dropout },
    relation_scorer: { type: 'roles', dropout: dropout },
    unconstrained_loss: true,
    adversarial_norm: 0,
    fit_threshold: true,
  },
  trainer+: {
    usual_epochs: 10,
    frozen_epoch_fraction: 0.67,
    stages: { 'local': 1 },
    optimizer+: { lr: 1.5e-3, parameter_groups: [[['pretrained'], { lr: 2e-4 }]] },
    learning_rate_scheduler: { type: 'per_phase' },
    checkpointer+: { min_interval_seconds: 60 },
    validate_last_epoch_only: true,
  },
}
