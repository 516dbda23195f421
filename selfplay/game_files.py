"""Finding SGF files among the files, folders and archives that a user names."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

MAX_FILE_BYTES = 256_000_000  # one file may hold a whole collection
_TARS = (".tar", ".tgz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")
# zipfile raises RuntimeError for a password, or for a kind of compression that it lacks.
_ARCHIVE_ERRORS = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, RuntimeError, OSError)


def _is_wanted(name: str, suffixes: tuple[str, ...] = (".sgf", ".sgfs")) -> bool:
    return name.lower().endswith(suffixes) and not PurePosixPath(name).name.startswith("._")  # macOS's own notes


def list_files(source: Path) -> list[Path]:
    """The file itself, or the SGF files and archives below a folder. Raises ValueError if there is neither."""
    if source.is_file():
        return [source]
    if not source.is_dir():
        raise ValueError(f"{source} is not a file or a folder of games")
    paths = (Path(folder, name) for folder, _, names in os.walk(source) for name in names)
    wanted = (path for path in paths if _is_wanted(path.name) or _is_wanted(path.name, (".zip", *_TARS)))
    return sorted(path for path in wanted if path.is_file())


def sgf_files(path: Path) -> Iterator[tuple[str, bytes]]:
    """The name and bytes of each SGF file in an archive, or of the file itself. Nothing is extracted to disk.

    A file is cut just past MAX_FILE_BYTES. Raises ValueError for a damaged archive.
    """
    try:
        if _is_wanted(path.name, (".zip",)):
            with zipfile.ZipFile(path) as zipped:
                for entry in zipped.infolist():
                    if _is_wanted(entry.filename):
                        yield f"{path}/{entry.filename}", _read(zipped.open(entry), entry.file_size)
        elif _is_wanted(path.name, _TARS):
            with tarfile.open(path) as tar:
                for member in tar:
                    if member.isfile() and _is_wanted(member.name) and (file := tar.extractfile(member)):
                        yield f"{path}/{member.name}", _read(file, member.size)
        else:
            yield str(path), _read(path.open("rb"), path.stat().st_size)
    except _ARCHIVE_ERRORS as error:
        raise ValueError(f"cannot read {path}: {str(error).splitlines()[0].rstrip(':')}") from None


def _read(file: IO[bytes], size: int) -> bytes:
    with file:
        return file.read(min(size, MAX_FILE_BYTES + 1))
