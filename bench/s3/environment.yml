# The object store of tests and benchmarks, apart from environment.yml so that a build does not wait for it.
name: lechwe-servers
channels: [conda-forge]
dependencies:
  - minio-server=2025.01.20
