"""LM-BFF (Gao et al. 2021): turn a few labels into a small fine-tuned masked language model."""
