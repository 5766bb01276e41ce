"""A stand-in for the documented interface of label-studio-ml 2.x, which is not on PyPI."""
