"""Model selection: one selector, and the candidates that each `auto` gives it."""
