"""Training on time: from a table of samples to history or windows, whose features `fit` takes as rows."""
