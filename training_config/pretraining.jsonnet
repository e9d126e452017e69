// Trains the default network on a large corpus with other labels, such as Re-DocRED.
// `--start-from` takes its weights, and drops its labels. See docs/training.md.
(import 'default.jsonnet') + {
  dataset_reader+: { passage_sentences: 1, diagonals: 1 },
  data_loader+: { batch_size: 16, pretraining: true },
  trainer+: { num_epochs: 2, frozen_epoch_fraction: 0.5 },
}
