"""Training, distillation and the reproduction of the papers."""
