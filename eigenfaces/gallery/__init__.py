"""Pictures. Plot functions return Matplotlib figures, and change no global state."""

import lazy_loader

# The names are in __init__.pyi. Each loads on first use, so one figure does not import them all.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
