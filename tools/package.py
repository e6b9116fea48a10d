"""Makes the archive, the wheel or the source package. Started by `./dev package`, which builds first."""

import argparse
import base64
import hashlib
import io
import re
import shutil
import subprocess
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

from bundle import GLIBC, ROOT, bundle, tool

BUILD = ROOT / "build"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
[VERSION] = re.findall(r"project\(Lechwe VERSION ([\d.]+)", (ROOT / "CMakeLists.txt").read_text())
NAME = f"lechwe-{VERSION}"
OLDEST_PYTHON = PROJECT["requires-python"].removeprefix(">=").replace(".", "")
WHEEL_TAG = f"cp{OLDEST_PYTHON}-abi3-manylinux_{GLIBC[0]}_{GLIBC[1]}_x86_64"
COMPRESSION = 4


def files_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def as_nobody(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


def make_archive(stage: Path) -> Path:
    folder = stage / f"{NAME}-linux-x86_64"
    tool("cmake", "--install", BUILD, "--prefix", folder)
    shutil.copy(ROOT / "README.md", folder)
    for name in ("docs", "examples"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", "build"))
    result = stage / f"{folder.name}.tar.gz"
    with tarfile.open(result, "w:gz", compresslevel=COMPRESSION) as archive:
        archive.add(folder, folder.name, filter=as_nobody)
    return result


def metadata() -> str:
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {PROJECT['name']}",
        f"Version: {VERSION}",
        f"Summary: {PROJECT['description']}",
        f"License: {PROJECT['license']}",
        f"Requires-Python: {PROJECT['requires-python']}",
        "Description-Content-Type: text/markdown",
    ]
    for extra, needs in PROJECT["optional-dependencies"].items():
        lines += [
            f"Provides-Extra: {extra}",
            *(f"Requires-Dist: {need}; extra == '{extra}'" for need in needs),
        ]
    return "\n".join([*lines, "", (ROOT / PROJECT["readme"]).read_text()])


def make_wheel(stage: Path) -> Path:
    contents = stage / "wheel"
    package, info = contents / "lechwe", contents / f"{NAME}.dist-info"
    shutil.copytree(ROOT / "python/lechwe", package, ignore=shutil.ignore_patterns("__pycache__"))
    tool("cmake", "--install", BUILD, "--prefix", package, "--component", "binaries")
    # A wheel holds no links, so the library takes the name that the extension asks for.
    [module] = files_under(package / "lib/lechwe")
    [library] = set(files_under(package / "lib")) - {module}
    library = library.replace(library.with_name(tool("patchelf", "--print-soname", library).strip()))
    extension = Path(shutil.copy(BUILD / "python/lechwe/_native.abi3.so", package))
    bundle(package, [package / "bin/lechwe", library, extension, module])

    info.mkdir()
    (info / "METADATA").write_text(metadata())
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: lechwe\nRoot-Is-Purelib: false\nTag: {WHEEL_TAG}\n"
    )
    scripts = "".join(f"{name} = {target}\n" for name, target in PROJECT["scripts"].items())
    (info / "entry_points.txt").write_text(f"[console_scripts]\n{scripts}")
    result = stage / f"{NAME}-{WHEEL_TAG}.whl"
    with zipfile.ZipFile(
        result, "w", zipfile.ZIP_DEFLATED, compresslevel=COMPRESSION, strict_timestamps=False
    ) as wheel:
        record = ""
        for path in files_under(contents):
            wheel.write(path, path.relative_to(contents))
            digest = base64.urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest()).rstrip(b"=")
            record += f"{path.relative_to(contents)},sha256={digest.decode()},{path.stat().st_size}\n"
        wheel.writestr(f"{info.name}/RECORD", f"{record}{info.name}/RECORD,,\n")
    return result


def make_source(stage: Path) -> Path:
    names = subprocess.check_output(["git", "-C", ROOT, "ls-files", "-z"], text=True).split("\0")[:-1]
    result = stage / f"{NAME}.tar.gz"
    with tarfile.open(result, "w:gz") as archive:
        for name in names:
            archive.add(ROOT / name, f"{NAME}/{name}", filter=as_nobody)
        text = metadata().encode()
        entry = tarfile.TarInfo(f"{NAME}/PKG-INFO")
        entry.size = len(text)
        archive.addfile(entry, io.BytesIO(text))
    return result


def main() -> None:
    makers = {"archive": make_archive, "wheel": make_wheel, "source": make_source}
    parser = argparse.ArgumentParser(prog="./dev package")
    parser.add_argument("kinds", nargs="*", choices=makers, help="by default the archive and the wheel")
    parser.add_argument("--output", type=Path, default=BUILD / "dist", help="by default build/dist")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for kind in arguments.kinds or ["archive", "wheel"]:
        with tempfile.TemporaryDirectory(dir=arguments.output) as stage:
            made = makers[kind](Path(stage).resolve())
            print(made.replace(arguments.output / made.name), flush=True)


if __name__ == "__main__":
    main()
