// The perceptron pipeline of Surdeanu and Ciaramita (2007): no neural network, and seconds to train.
// By default it downloads nothing. docs/perceptron.md describes every key.
{
  train_data_path: 'fixtures/train.jsonl',
  validation_data_path: 'fixtures/dev.jsonl',
  dataset_reader: { type: 'relation_extraction', language: 'en', symmetric: [] },
  data_loader: { type: 'passages' },
  validation_data_loader: { batch_size: 256 },
  model: {
    type: 'perceptron_pipeline',
    sources: {
      pipeline: null,  // such as 'en_core_web_lg': tags, lemmas, chunks and entity labels
      syntax: null,  // other tags: parser.jsonnet's model.tar.gz, a dump or a spaCy pipeline
      lexicons: [],  // such as ['supersenses.tsv', 'names.txt', 'places.txt']
    },
    features: 'extended',  // or 'slides': only those of the published system
    second_order: false,
    tagger_weight: 0.5,
    architecture: 'joint',
    beam_size: 2,
    beam_ratio: 100,
    candidates: 20,
    entity_weight: 1.0,
    relation_weight: 0.5,
  },
  trainer: {
    type: 'perceptron',
    num_epochs: 20,
    ensemble_size: 3,
    tagger_margin: 2.0,
    positive_margin: 1.0,
    negative_margin: 0.01,
    dynamic_margins: true,
  },
  evaluation: { type: 'relation_extraction' },
  include_in_archive: ['syntax', 'pipeline', 'vectors', 'lexicons'],
}
