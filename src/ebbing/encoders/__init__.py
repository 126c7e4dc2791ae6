"""Neural models: getting them, and running them on onnxruntime."""
