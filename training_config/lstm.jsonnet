// The network of Zhang, Zhang and Fu (2017) without syntax, vectors or tags, on a short schedule.
// It downloads nothing. docs/configuration.md describes every key.
local dropout = 0.3;

{
  train_data_path: 'fixtures/train.jsonl',
  validation_data_path: 'fixtures/dev.jsonl',
  dataset_reader: { type: 'relation_extraction', language: 'en', symmetric: [] },
  data_loader: { type: 'passages', batch_size: 16 },
  validation_data_loader: { batch_size: 256 },
  model: {
    type: 'table_filling',
    embedder: { type: 'words', word_dim: 200, character_dim: 50 },
    encoder: { type: 'lstm', hidden_dim: 250, dropout: dropout },
    entity_scorer: { type: 'segments', tag_dim: 50, label_state_dim: 100, hidden_dim: 300 },
    relation_scorer: { type: 'segments', hidden_dim: 300, dropout: dropout },
    beam_size: 5,
    scheduled_sampling: 0,
    word_dropout: 0.1,
    adversarial_norm: 1.5,
    mixed_precision: true,
  },
  trainer: {
    type: 'staged',
    usual_epochs: 30,  // for 900 passages; scaled to the corpus size unless num_epochs is set
    stages: { entities: 1, 'local': 22, global: 7 },
    optimizer: { type: 'adamw', lr: 2e-3, weight_decay: 0.01 },
    learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: 20 },
    grad_norm: 10,
    validation_metric: ['+entity_f1', '+relation_f1'],
    checkpointer: { type: 'atomic', keep_most_recent_by_count: 1 },
    callbacks: ['summary'],
    enable_default_callbacks: false,
    run_confidence_checks: false,
    cuda_device: -1,
  },
  evaluation: { type: 'relation_extraction' },
}
