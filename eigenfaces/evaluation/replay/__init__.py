"""Running an experiment again from its settings.json."""
