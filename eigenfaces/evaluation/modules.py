"""Importing the user's own code, where two folders may hold modules of one name."""

import importlib
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

# The folders that the user's methods came from.
_FOLDERS: set[Path] = set()


def imported(module: str) -> tuple[ModuleType, Path]:
    """The module at a path or of a name, and the folder that its own imports look in first."""
    path = Path(module).resolve()
    is_file = path.suffix == ".py"
    folder = path.parent if is_file else Path.cwd().resolve()
    importlib.invalidate_caches()
    put_first(folder)
    return (_module_at(path) if is_file else importlib.import_module(module)), folder


def put_first(folder: Path) -> None:
    """Make imports find this folder's modules, and not their namesakes in another method's."""
    # It stays there, for what the code imports later and for a search's worker processes.
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    _FOLDERS.add(folder)
    if other_folders := _FOLDERS - {folder}:
        namesakes = {
            name
            for name in _modules_from(other_folders)
            if PathFinder.find_spec(name, [str(folder)])
        }
        for name in [name for name in sys.modules if name.partition(".")[0] in namesakes]:
            del sys.modules[name]


def _modules_from(folders: set[Path]) -> Iterator[str]:
    """The names of the loaded modules and packages that lie directly in those folders."""
    for name, module in list(sys.modules.items()):
        if "." not in name and name not in ("__main__", "eigenfaces"):
            # `getattr` would wake the modules that load lazily.
            members = getattr(module, "__dict__", {})
            places = [*members.get("__path__", ()), members.get("__file__")]
            if any(Path(place).parent in folders for place in places if place):
                yield name


def _module_at(path: Path) -> ModuleType:
    """That very file, even if a module of its name is loaded already."""
    loaded = sys.modules.get(path.stem)
    if loaded is not None and getattr(loaded, "__file__", None) == str(path):
        return loaded
    spec = spec_from_file_location(path.stem, path)
    if spec is None or spec.loader is None or not path.is_file():
        raise FileNotFoundError(f"there is no file {path}")
    module = module_from_spec(spec)
    sys.modules.setdefault(path.stem, module)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        if loaded is None:
            sys.modules.pop(path.stem, None)
        raise
    return module
