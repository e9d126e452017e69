"""The vocabulary namespaces that training fills and an archive stores.

AllenNLP adds no padding or OOV token to a namespace whose name ends in "labels" or "tags".
"""

WORDS = "words"
CHARACTERS = "characters"
WORDS_SEEN_ONCE = "seen_once_tags"
MENTION_TYPES = "mention_type_labels"
TAGS = "parts_of_speech"
DEPENDENCIES = "dependencies"
LAYOUT = "layout_labels"
"""Its one entry is the model's `Layout`, as JSON."""
