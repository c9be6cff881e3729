"""The jobs `cluster`, `choose-k`, `stability` and `robustness`."""
