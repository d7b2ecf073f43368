"""Benchmarks beside the peers, and checks with TensorFlow as the oracle."""
