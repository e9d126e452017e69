"""The HTTP service of `nnre serve`. Only the underscore-prefixed modules need its extra."""
