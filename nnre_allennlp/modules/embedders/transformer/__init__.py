"""A word embedder based on a pretrained Hugging Face encoder."""
