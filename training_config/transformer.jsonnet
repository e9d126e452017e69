// A fully tuned pretrained encoder under the same table, search and global loss.
// docs/transformer.md and docs/configuration.md describe every key.
local dropout = 0.15;

{
  train_data_path: 'fixtures/train.jsonl',
  validation_data_path: 'fixtures/dev.jsonl',
  dataset_reader: { type: 'relation_extraction', language: 'en', symmetric: [] },
  data_loader: { type: 'passages', batch_size: 16 },
  validation_data_loader: { batch_size: 256 },
  model: {
    type: 'table_filling',
    embedder: {
      type: 'transformer',
      source: 'FacebookAI/roberta-base',  // a Hugging Face name, or a directory
      precision: 'bfloat16',
      masking: 0.05,
    },
    encoder: { type: 'pass_through', dropout: dropout },
    entity_scorer: { type: 'tagger' },
    relation_scorer: { type: 'pair', dropout: dropout },
    beam_size: 5,
    adversarial_norm: 0.4,
    mixed_precision: true,
  },
  trainer: {
    type: 'staged',
    usual_epochs: 20,  // for 900 passages; scaled to the corpus size unless num_epochs is set
    stages: { 'local': 1, global: 1 },
    optimizer: {
      type: 'adamw',
      lr: 5e-4,
      weight_decay: 0.01,
      parameter_groups: [[['pretrained'], { lr: 4e-5 }]],
    },
    learning_rate_scheduler: { type: 'slanted_triangular', cut_frac: 0.1, ratio: 100 },
    grad_norm: 1,
    validation_metric: ['+entity_f1', '+relation_f1'],
    checkpointer: { type: 'atomic', keep_most_recent_by_count: 1 },
    callbacks: ['summary'],
    enable_default_callbacks: false,
    run_confidence_checks: false,
    cuda_device: -1,
  },
  evaluation: { type: 'relation_extraction' },
  include_in_archive: ['encoder', 'syntax', 'vectors'],
}
