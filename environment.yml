# Everything that builds, tests and lints Lechwe. ./dev installs it; no system compiler is used.
name: lechwe
channels: [conda-forge]
dependencies:
  # Toolchain
  - gxx=15.3
  - sysroot_linux-64=2.28
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - mold=2.40
  - patchelf=0.19
  - pkg-config=0.29
  - rust=1.96
  # Libraries. DuckDB's C++ interface is not stable: ./dev fetches headers of exactly this version.
  - libduckdb=1.5.1
  - aws-sdk-cpp=1.11.833
  - libhwy=1.4
  - libabseil=20260526
  - libcrc32c=1.1.2
  - xxhash=0.8.3
  - zstd=1.5.7
  - zlib=1.3
  - libiconv=1.18
  - simdjson=4.6
  - cli11=2.7
  - libedit=3.1
  - mimalloc=3.2
  # Tests and scripts
  - gtest=1.17
  - python=3.13
  - python-duckdb=1.5.1
  - numpy=2.5
  - pandas=3.0
  - polars=1.44
  - pyarrow=25.0
  - pytest=9.1
  - pexpect=4.9
  - pip
