"""The inside of the logic engine. `docs/meaning.md` shows how the modules fit together."""
