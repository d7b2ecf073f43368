"""Times models in Sluice, TensorFlow and ONNX Runtime. See docs/performance.md."""
