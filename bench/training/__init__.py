"""Whole training programs in Sluice and in TensorFlow. See docs/training.md."""
