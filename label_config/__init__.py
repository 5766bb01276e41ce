"""Ready labeling configs. This file ships them in the wheel as `adaicl_backend.label_config`."""
