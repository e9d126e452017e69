// Three networks of the default recipe, tuned for twice as long, whose scores are averaged.
(import 'default.jsonnet') + {
  model+: { type: 'ensemble', ensemble_size: 3 },
  trainer+: {
    usual_epochs: 14,
    frozen_epoch_fraction: 0.43,
    grad_norm: 3,  // of all three networks together
  },
}
