"""The jobs `describe`, `norm` and `contrast`, and how every table job loads its norms."""
