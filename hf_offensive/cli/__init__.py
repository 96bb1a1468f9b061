"""The hf-offensive command. Each command imports what it needs when it runs, so that `predict` starts fast."""
