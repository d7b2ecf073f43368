"""Compares Sluice with TensorFlow on seeded random cases, in values and in gradients."""

import os

# TensorFlow reads these when it is first imported. Its plain kernels are the reference.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
