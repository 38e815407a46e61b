"""Reading a second source, such as strangers, with the options that were given for the first."""

import os
from dataclasses import replace

from eigenfaces.data.imageset import Loadable
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.placing import PLACINGS, placing_asked
from eigenfaces.data.source import open_listing


def options_for_others(others: Loadable, options: LoadOptions) -> LoadOptions:
    """As `LoadOptions.for_strangers`, but pupils or landmarks serve if they list them all too."""
    general = options.for_strangers()
    name = placing_asked(options)
    listing = name and PLACINGS[name].listing
    if not name or not listing or not isinstance(others, str | os.PathLike):
        return general
    with open_listing(others, general) as reader:
        lists_all = all(map(listing(options), reader.all_names()))
    return replace(general, **{name: getattr(options, name)}) if lists_all else general
