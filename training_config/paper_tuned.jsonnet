// The paper's network with a better recipe: dropout, adversarial training and a learning-rate decay.
local dropout = 0.3;

(import 'paper.jsonnet') + {
  data_loader+: { batch_size: 16 },
  model+: {
    encoder+: { dropout: dropout },
    syntax+: { encoder+: { dropout: dropout } },
    relation_scorer+: { dropout: dropout },
    word_dropout: 0.1,
    adversarial_norm: 3,
  },
  trainer+: {
    num_epochs:: null,  // unsets paper.jsonnet's value
    usual_epochs: 30,
    stages: { entities: 1, 'local': 20, global: 9 },
    optimizer: { type: 'adamw', lr: 2e-3, weight_decay: 0.01 },
    learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: 20 },
  },
}
