"""A small encoder that learns what a larger learner answers.

`network`, `training` and `export` import torch. Using a saved model needs only the other modules.
"""
