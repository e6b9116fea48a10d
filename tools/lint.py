"""Runs the formatters and linters. Started by `./dev lint` and `./dev format`, which set up the tools."""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLCHAIN = Path(os.environ["CONDA_PREFIX"])
LINTERS = Path(os.environ["LECHWE_LINT_PREFIX"])
PASSED = Path(os.environ["LECHWE_CACHE"]) / "tidy-passed"

# What clang-tidy's verdict depends on, besides a source, its flags and the project's headers.
TIDY_INPUTS = [".clang-tidy", "environment.yml", "tools/lint-environment.yml", "tools/setup.sh"]
SCRIPTS = [Path("dev"), Path(".ci/run")]


def project_files() -> list[Path]:
    """The files that git tracks or would add, relative to the root."""
    listing = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], text=True)
    return sorted({Path(name) for name in listing.split("\0") if Path(name).is_file()})


def run(tool: str, options: list[str], files: list[Path]) -> bool:
    if not files:
        return True
    print("==>", tool, *options, f"({len(files)} files)", flush=True)
    program = (TOOLCHAIN if tool == "rustfmt" else LINTERS) / "bin" / tool
    return subprocess.run([program, *options, *files], check=False).returncode == 0


@functools.cache
def direct_includes(file: Path) -> list[Path]:
    names = re.findall(r'^\s*#\s*include\s+"(.+?)"', file.read_text(), re.MULTILINE)
    paths = (Path(folder, name) for name in names for folder in (file.parent, "src", "include"))
    return [path for path in paths if path.is_file()]


def with_includes(source: Path) -> list[Path]:
    files = [source]
    for file in files:
        files.extend(set(direct_includes(file)).difference(files))
    return sorted(files)


def clang_flags(gcc_command: str) -> list[str]:
    """Flags with which clang reads a file as the build's g++ does, and which are alike in every clone."""
    flags = [
        "--target=x86_64-conda-linux-gnu",
        f"--gcc-toolchain={TOOLCHAIN}",
        f"--sysroot={TOOLCHAIN}/x86_64-conda-linux-gnu/sysroot",
        f"-isystem{TOOLCHAIN}/include",
        "-Isrc",
    ]
    words = iter(shlex.split(gcc_command))
    for word in words:
        if word == "-isystem":
            flags.append(word + next(words))
        elif word == f"-I{ROOT}/include":
            flags.append("-Iinclude")
        elif word.startswith(("-D", "-std=", "-W", "-m")) and word != "-Werror":
            flags.append(word)
    return [*flags, "-Wno-unknown-warning-option", "-Wno-missing-designated-field-initializers"]


def tidy_one(source: Path, flags: list[str]) -> bool:
    """Runs clang-tidy, unless it has passed exactly these inputs before, in any clone."""
    digest = hashlib.sha256(repr(flags).encode())
    for file in [*map(Path, TIDY_INPUTS), *with_includes(source)]:
        digest.update(f"\0{file}\0".encode() + file.read_bytes())
    receipt = PASSED / digest.hexdigest()
    if receipt.exists():
        return True
    start = time.monotonic()
    command = [str(LINTERS / "bin/clang-tidy"), "--quiet", str(source), "--", *flags]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    report = result.stdout if result.returncode else ""
    print(f"{time.monotonic() - start:5.1f} s  {source}\n{report}", end="", flush=True)
    if result.returncode == 0:
        receipt.touch()
    return result.returncode == 0


def tidy(files: list[Path]) -> bool:
    if not files:
        return True
    entries = json.loads(Path("build/compile_commands.json").read_text())
    commands = {Path(os.path.relpath(entry["file"])): entry["command"] for entry in entries}
    sources = [file for file in files if file.suffix == ".cc"]
    if unbuilt := [str(source) for source in sources if source not in commands]:
        print("No CMake target builds", ", ".join(unbuilt))
        sources = [source for source in sources if source in commands]
    # A header is checked through a source that includes it, its own if it has one.
    for header in sorted(set(files).difference(*map(with_includes, sources))):
        users = [source for source in commands if header in with_includes(source)]
        sources += sorted(users, key=lambda source: source.stem != header.stem)[:1]
    sources = sorted(set(sources))

    print(f"==> clang-tidy ({len(sources)} files, of which those that changed are listed)", flush=True)
    PASSED.mkdir(exist_ok=True)
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        passed = list(pool.map(lambda source: tidy_one(source, clang_flags(commands[source])), sources))
    return all(passed) and not unbuilt


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint")
    parser.add_argument("--format", action="store_true", help="rewrite the files, and check nothing")
    parser.add_argument("paths", nargs="*", type=lambda text: Path(text).resolve(), default=[ROOT])
    arguments = parser.parse_args()
    for path in arguments.paths:
        if not (path.exists() and path.is_relative_to(ROOT)):
            parser.error(f"{path} is not in the project")

    os.chdir(ROOT)
    files = [file for file in project_files() if any(map((ROOT / file).is_relative_to, arguments.paths))]
    cpp = [file for file in files if file.suffix in (".cc", ".h")]
    python = [file for file in files if file.suffix in (".py", ".pyi")]
    typed = [file for file in python if not file.is_relative_to("tests")]
    rust = [file for file in files if file.suffix == ".rs"]
    shell = [file for file in files if file.suffix == ".sh" or file in SCRIPTS]

    if arguments.format:
        results = {
            "clang-format": run("clang-format", ["-i"], cpp),
            "import sorting": run("ruff", ["check", "--quiet", "--select=I", "--fix"], python),
            "ruff format": run("ruff", ["format", "--quiet"], python),
            "rustfmt": run("rustfmt", ["--edition=2024"], rust),
        }
    else:
        results = {
            "clang-format (run ./dev format)": run("clang-format", ["--dry-run", "--Werror"], cpp),
            "ruff format (run ./dev format)": run("ruff", ["format", "--quiet", "--check"], python),
            "rustfmt (run ./dev format)": run("rustfmt", ["--edition=2024", "--check"], rust),
            "ruff": run("ruff", ["check", "--quiet"], python),
            "mypy": run("mypy", ["--no-error-summary", f"--python-executable={sys.executable}"], typed),
            "shellcheck": run("shellcheck", ["--external-sources"], shell),
            "clang-tidy": tidy(cpp),
        }
    failed = [name for name, passed in results.items() if not passed]
    print("Failed: " + ", ".join(failed) if failed else "Done")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
