"""What the libraries import but prediction never uses. benchmarks/startup.py measures the gain."""

DEFERRED_MODULES = {
    "allennlp": (
        *("allennlp.training", "dill", "huggingface_hub", "lmdb", "nltk", "scipy"),
        *("sklearn", "torchvision", "transformers"),
    ),
    "cached_path": ("boto3", "botocore", "google", "httpx", "huggingface_hub", "rich"),
    "nnre_allennlp.models.biaffine_parser": ("allennlp.training",),
    "nnre_allennlp.modules.embedders.transformer.encoder_config": ("transformers",),
    "nnre_allennlp.modules.embedders.transformer.pretrained": ("transformers",),
}
