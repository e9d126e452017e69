// The full model of Zhang, Zhang and Fu (2017), with the sizes of its table 2 and the optimiser
// and schedule of its section 3.2. docs/configuration.md describes every key.
{
  train_data_path: 'fixtures/train.jsonl',
  validation_data_path: 'fixtures/dev.jsonl',
  dataset_reader: { type: 'relation_extraction', language: 'en', symmetric: [] },
  data_loader: { type: 'passages', batch_size: 32 },  // the paper updates after every sentence
  validation_data_loader: { batch_size: 256 },
  model: {
    type: 'table_filling',
    embedder: {
      type: 'words',
      word_dim: 200,
      character_dim: 50,
      vectors: { source: 'en_core_web_lg' },  // or a GloVe text file
    },
    encoder: { type: 'lstm', hidden_dim: 250 },
    syntax: {
      source: 'en_core_web_lg',  // or parser.jsonnet's model.tar.gz, or a dump's states.h5
      tag_dim: 50,
      encoder: { type: 'lstm', hidden_dim: 250 },
    },
    entity_scorer: { type: 'segments', tag_dim: 50, label_state_dim: 100, hidden_dim: 300 },
    relation_scorer: { type: 'segments', hidden_dim: 300 },
    beam_size: 5,
    mixed_precision: true,
  },
  trainer: {
    type: 'staged',
    num_epochs: 300,
    stages: { entities: 20, 'local': 20, global: 260 },
    optimizer: { type: 'adam', lr: 1e-3, weight_decay: 1e-5 },
    grad_norm: 10,
    validation_metric: ['+entity_f1', '+relation_f1'],
    checkpointer: { type: 'atomic', keep_most_recent_by_count: 1 },
    callbacks: ['summary'],
    enable_default_callbacks: false,
    run_confidence_checks: false,
    cuda_device: -1,
  },
  evaluation: { type: 'relation_extraction' },
  include_in_archive: ['syntax', 'vectors'],
}
