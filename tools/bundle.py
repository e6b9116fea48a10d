"""Makes built programs and libraries independent of the environment that built them.

They get copies of the libraries that they need, under private names: of files, and of symbols. Renaming the
files alone would not do. The loader joins "unique" C++ symbols across a whole process, and prefers the host
program's symbols to ours, so our DuckDB would mix with the one that Python or a user's program has loaded.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
TOOLCHAIN = Path(sys.prefix)
GLIBC = (2, 28)
# What every system with that glibc has, as the manylinux standard lists it.
GCC = (7, 0, 0)
LIBGCC = "libgcc_s.so.1"
SYSTEM_LIBRARY = re.compile(r"(ld-linux-x86-64|lib(c|m|dl|rt|pthread|resolv|util|gcc_s))\.so\.\d")
# These keep their names, so that a C++ host and Lechwe share one heap and one exception machinery:
# operators new and delete, and the language's runtime, whose interface has long been frozen.
SHARED_SYMBOL = re.compile(r"_Z(nw|na|dl|da).*|.*@CXXABI_.*")
# Packages whose code is compiled in, so no library of theirs may show up.
COMPILED_IN = {"cli11", "libabseil", "libgcc", "libhwy", "simdjson", "xxhash"}
SYSTEM_TERMINFO = b"/etc/terminfo:/lib/terminfo:/usr/share/terminfo"
NOWHERE = b"/dev/null"  # Nothing can be made under it.


def tool(name: str, *arguments: str | Path) -> str:
    if name in ("nm", "readelf", "strip"):
        name = f"x86_64-conda-linux-gnu-{name}"
    return subprocess.check_output([TOOLCHAIN / "bin" / name, *arguments], text=True)


def needed(binary: Path) -> list[str]:
    names = tool("patchelf", "--print-needed", binary).split()
    # A process must have one unwinder. Our libgcc keeps its symbols' names and loads after the system's, so
    # it gives only what that lacks.
    extra = [LIBGCC] if needs_newer(binary, "GCC", GCC) else []
    return [name for name in names if not SYSTEM_LIBRARY.fullmatch(name)] + extra


def private_name(library: str) -> str:
    return library.replace(".so", "-lechwe.so", 1)


def needs_newer(binary: Path, family: str, newest: tuple[int, ...]) -> bool:
    needs = tool("readelf", "--version-info", binary).partition("Version needs")[2]
    versions = re.findall(rf"Name: {family}_([\d.]+)", needs)
    return any(tuple(map(int, version.split("."))) > newest for version in versions)


def private_symbols(libraries: Iterable[Path]) -> set[str]:
    names = set()
    for library in libraries:
        for line in tool("nm", "--dynamic", "--with-symbol-versions", library).splitlines():
            kind, name = line.split()[-2:]
            is_defined = kind not in "AUwv"  # The absolute ones name versions.
            # Left as it is, an optional C++ function would be taken from the host's copy of the library.
            is_optional = kind == "w" and name.startswith("_Z")
            if (is_defined or is_optional) and not SHARED_SYMBOL.fullmatch(name):
                names.add(name.partition("@")[0])
    return names


def use_system_terminfo(library: Path) -> None:
    """The installer wrote the environment's path over a long placeholder, which leaves room for another."""
    own = re.escape(bytes(TOOLCHAIN / "share/terminfo") + b"\0")
    with_room = re.compile(own + b"\0{%d}" % len(SYSTEM_TERMINFO))
    library.write_bytes(
        with_room.sub(lambda old: SYSTEM_TERMINFO.ljust(len(old[0]), b"\0"), library.read_bytes())
    )


def forget_toolchain(library: Path) -> None:
    """Else it takes settings, certificates and plug-ins from whoever owns that path on another machine."""
    under = re.compile(re.escape(bytes(TOOLCHAIN)) + rb"(/[!-~]*\0)\0{%d}" % len(NOWHERE))
    library.write_bytes(
        under.sub(lambda old: (NOWHERE + old[1]).ljust(len(old[0]), b"\0"), library.read_bytes())
    )


def copy_libraries(binaries: list[Path], folder: Path) -> list[Path]:
    """Rewrites `binaries` to load what they need from `folder`. Returns the originals of what is there."""
    folder.mkdir(parents=True, exist_ok=True)
    places = {
        tool("patchelf", "--print-soname", path).strip(): path.parent
        for path in binaries
        if ".so" in path.name
    }
    copies: dict[str, Path] = {}
    everything = list(binaries)
    for binary in everything:
        for name in needed(binary):
            if name not in places and name not in copies:
                copies[name] = Path(shutil.copy(TOOLCHAIN / "lib" / name, folder / private_name(name)))
                everything.append(copies[name])

    with tempfile.NamedTemporaryFile("w") as renames:
        symbols = private_symbols(path for name, path in copies.items() if name != LIBGCC)
        renames.writelines(f"{name} lechwe.{name}\n" for name in sorted(symbols))
        renames.flush()
        for binary in everything:
            if needs_newer(binary, "GLIBC", GLIBC):
                sys.exit(f"{binary.name} needs a newer glibc than the oldest supported systems have")
            tool("strip", "--strip-unneeded", binary)
            if binary.name.startswith("libtinfo"):
                use_system_terminfo(binary)
            if binary.name.startswith(("libcrypto", "libcurl", "libgssapi", "libkrb5")):
                forget_toolchain(binary)
            names = needed(binary)
            paths = sorted({os.path.relpath(places.get(name, folder), binary.parent) for name in names})
            changes = ["--set-rpath", ":".join(f"$ORIGIN/{path}" for path in paths or ["."])]
            for name in copies.keys() & names:
                changes += ["--replace-needed", name, private_name(name)]
            if binary not in binaries:
                changes += ["--set-soname", binary.name]
            tool("patchelf", "--rename-dynamic-symbols", renames.name, binary)
            tool("patchelf", *changes, binary)
    return [TOOLCHAIN / "lib" / name for name in copies]


def licence_files(package: dict[str, Any]) -> list[Path]:
    files = [TOOLCHAIN / name for name in package["files"] if name.startswith("share/licenses/")]
    if "GPL-3.0" in package["license"]:  # GCC's packages carry only their exception to it.
        files += TOOLCHAIN.glob("share/doc/rust/licenses/GPL-3.0-*.txt")
    downloaded = Path(package.get("extracted_package_dir", TOOLCHAIN), "info/licenses")
    return [path for path in [*files, *downloaded.rglob("*")] if path.is_file()]


def copy_licences(libraries: list[Path], folder: Path) -> None:
    """Of the packages that the libraries came from, and of those that are compiled in."""
    wanted = {str(path.relative_to(TOOLCHAIN)) for path in libraries}
    lines = []
    for record in sorted(TOOLCHAIN.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        name = package["name"]
        if name not in COMPILED_IN and wanted.isdisjoint(package["files"]):
            continue
        lines.append(f"{name} {package['version']}, build {package['build']}: {package['license']}\n")
        files = licence_files(package)
        if not files:
            print(
                f"warning: the installer's cache has lost the licence of {name}; before you pass this "
                f"package on, delete {TOOLCHAIN} and make it again",
                file=sys.stderr,
            )
        (folder / name).mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copyfile(file, folder / name / file.name)
    (folder / "BUNDLED").write_text(
        "Lechwe includes these packages, as conda-forge built them; its recipes name their sources.\n"
        "Lechwe's tools/bundle.py renames their libraries and symbols.\n\n" + "".join(lines)
    )


def bundle(prefix: Path, binaries: list[Path]) -> None:
    """Gives the binaries under `prefix` their libraries in lib/lechwe, with the licences of all."""
    licences = prefix / "share/licenses/lechwe"
    copy_licences(copy_libraries(binaries, prefix / "lib/lechwe"), licences)
    shutil.copy(ROOT / "LICENSE", licences)


if __name__ == "__main__":
    if not (TOOLCHAIN / "lib/libduckdb.so").exists():
        sys.exit("This needs the pinned tools, as in: ./dev run cmake --install build --prefix DIRECTORY")
    bundle(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
