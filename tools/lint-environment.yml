# The linters and the fuzzer, apart from environment.yml so that a first build does not wait for them.
name: lechwe-lint
channels: [conda-forge]
dependencies:
  - clang-tools=22.1.0
  - clang-22=22.1.0  # Brings libFuzzer, and the compiler's own headers, which clang-tidy needs.
  - llvm-tools=22.1.0  # Turns the addresses in a fuzzer's report into source lines.
  - ruff=0.16.9
  - mypy=2.3.0
  - shellcheck=0.11
