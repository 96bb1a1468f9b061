"""The bundled VGCN-BERT."""
