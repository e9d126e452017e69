// transformer.jsonnet with half the layers and a shorter schedule, predicting in 8-bit integers.
(import 'transformer.jsonnet') + {
  model+: { embedder+: { source: 'distilbert/distilroberta-base', precision: 'int8' } },
  trainer+: {
    usual_epochs: 12,
    optimizer+: { parameter_groups: [[['pretrained'], { lr: 1e-4 }]] },
  },
}
