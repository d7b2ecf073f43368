"""Times models in Sluice, TensorFlow, ONNX Runtime and XNNPACK. See docs/performance.md."""
