"""The bundled SyLSTM."""
