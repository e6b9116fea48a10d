# The peer of `./dev bench kv`, apart from environment.yml so that a build does not wait for it.
name: lechwe-peers
channels: [conda-forge]
dependencies:
  - rocksdb=11.8
