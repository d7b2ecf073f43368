"""Times rows of llama.cpp's op table in Sluice and in ggml's CPU backend, family by family."""
