"""The jobs `train`, `predict` and `compare`."""
