"""Importing the user's own code, where two folders may hold modules of one name."""

import hashlib
import importlib
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

# The folders that the user's methods came from.
_FOLDERS: set[Path] = set()
# The checksum that each of their files had when it was imported.
_IMPORTED: dict[Path, str] = {}


def imported(module: str) -> tuple[ModuleType, Path]:
    """The module at a path or of a name, and the folder that its own imports look in first."""
    path = Path(module).resolve()
    is_file = path.suffix == ".py"
    folder = path.parent if is_file else Path.cwd().resolve()
    importlib.invalidate_caches()
    put_first(folder)
    # In a notebook, the user may edit a file between two experiments.
    edited = {file for file, then in _IMPORTED.items() if checksum_of(file) != then}
    for stale in edited:
        _forget({name for name, own in list(sys.modules.items()) if _file_of(own) == stale})
        del _IMPORTED[stale]
    found = _module_at(path) if is_file else importlib.import_module(module)
    if (file := _file_of(found)) is not None and found.__name__ != "__main__":
        _IMPORTED[file] = checksum_of(file)
    return found, folder


def checksum_of(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else ""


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
        _forget({name for name in sys.modules if name.partition(".")[0] in namesakes})


def _forget(names: set[str]) -> None:
    for name in names:
        del sys.modules[name]
    if names:
        from joblib.externals.loky import get_reusable_executor

        # A search's worker processes live on, and would go on using the modules that they have.
        get_reusable_executor(reuse=True).shutdown()


def _file_of(module: object) -> Path | None:
    # `getattr` would wake the modules that load lazily.
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file) if isinstance(file, str) else None


def _modules_from(folders: set[Path]) -> Iterator[str]:
    """The names of the loaded modules and packages that lie directly in those folders."""
    for name, module in list(sys.modules.items()):
        if "." not in name and name not in ("__main__", "eigenfaces"):
            places = [*getattr(module, "__dict__", {}).get("__path__", ()), _file_of(module)]
            if any(Path(place).parent in folders for place in places if place):
                yield name


def _module_at(path: Path) -> ModuleType:
    """That very file, even if a module of its name is loaded already."""
    loaded = sys.modules.get(path.stem)
    if loaded is not None and _file_of(loaded) == path:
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
