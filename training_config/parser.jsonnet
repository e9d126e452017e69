// The biaffine dependency parser whose encoder states the paper's model reads. See docs/syntax.md.
{
  train_data_path: 'fixtures/treebank/train.conllu',
  validation_data_path: 'fixtures/treebank/dev.conllu',
  dataset_reader: { type: 'treebank' },
  datasets_for_vocab_creation: ['train'],
  vocabulary: { min_count: { words: 2, characters: 2 } },
  model: {
    type: 'biaffine_dependency_parser',
    encoder: {
      word_dim: 100,
      character_dim: 32,
      spelling_dim: 124,
      hidden_dim: 192,
      layers: 3,
      dropout: 0.25,
      word_dropout: 0.2,
    },
    arc_dim: 256,
    dependency_dim: 63,
    dropout: 0.25,
    bfloat16: true,
  },
  data_loader: {
    batch_sampler: { type: 'max_tokens_sampler', max_tokens: 800, sorting_keys: ['words'] },
  },
  trainer: {
    num_epochs: 30,
    optimizer: { type: 'adamw', lr: 4e-3, betas: [0.9, 0.95], weight_decay: 0.05 },
    learning_rate_scheduler: { type: 'slanted_triangular', cut_frac: 0.03, ratio: 100 },
    grad_norm: 5,
    validation_metric: '+las',
    checkpointer: { type: 'atomic', keep_most_recent_by_count: 1 },
    run_confidence_checks: false,
  },
}
