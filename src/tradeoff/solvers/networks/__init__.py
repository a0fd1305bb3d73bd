"""Training a multilayer perceptron."""
