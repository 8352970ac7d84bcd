"""What a sentence encoder needs. Kept apart, so that reading it imports no data library."""

# In a model's folder, as on the Hugging Face hub.
MODEL_FILE, TOKENIZER_FILE = "onnx/model_quantized.onnx", "tokenizer.json"
NEEDS_EXTRA = 'ranker.embeddings needs an extra: in the checkout, pip install ".[embeddings]"'
