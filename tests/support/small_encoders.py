"""Randomly initialized encoders, with tokenizers trained on the fixtures."""

import transformers
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer

from tests.support.small_models import FIXTURES, read_records

WINDOW_SIZE = 40
ENCODER_SIZES = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "max_position_embeddings": WINDOW_SIZE + 2,
    "initializer_range": 0.2,
}
MODEL_TYPES = ["roberta", "bert", "modernbert"]


def save_encoders(output_directory):
    """Save one encoder per model type in `output_directory`; return their paths by type."""
    texts = [record["text"] for record in read_records(FIXTURES / "train.jsonl")]
    byte_level, wordpiece = ByteLevelBPETokenizer(), BertWordPieceTokenizer()
    special_tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    byte_level.train_from_iterator(texts, 900, special_tokens=special_tokens, show_progress=False)
    wordpiece.train_from_iterator(texts, 900, show_progress=False)
    cased = transformers.RobertaTokenizerFast(*byte_level.save_model(str(output_directory)))
    uncased = transformers.BertTokenizerFast(*wordpiece.save_model(str(output_directory)))

    for model_type in MODEL_TYPES:
        tokenizer = uncased if model_type == "bert" else cased
        config = transformers.AutoConfig.for_model(
            model_type,
            vocab_size=len(tokenizer),
            pad_token_id=tokenizer.pad_token_id,
            **ENCODER_SIZES,
        )
        encoder = transformers.AutoModel.from_config(config).half().float()  # as loading rounds it
        encoder.save_pretrained(output_directory / model_type)
        tokenizer.save_pretrained(output_directory / model_type)
    return {model_type: str(output_directory / model_type) for model_type in MODEL_TYPES}
