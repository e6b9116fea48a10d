# shellcheck shell=bash
# Installs the pinned tools under $LECHWE_CACHE. Sourced by ./dev.

micromamba_release=2.9.0-0
micromamba_sha256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3

# DuckDB's makers cut this crate from the same commit as the library in environment.yml.
duckdb_version=1.5.1
duckdb_crate_version=1.10501.0
duckdb_crate_sha256=12096c1694924782b3fe21e790630b77bacb4fcb7ad9d7ee0fec626f985bf248
export LECHWE_DUCKDB_INCLUDE=$LECHWE_CACHE/duckdb-$duckdb_version/include

say() { printf '==> %s\n' "$*" >&2; }
fail() { printf 'dev: %s\n' "$*" >&2; exit 1; }
sha256() { sha256sum <"$1" | cut -d ' ' -f 1; }
holds() { [[ -f $1 && $(<"$1") == "$2" ]]; }

# Runs an installation step. Clones share the cache, so steps take turns.
exclusively() {
  [[ $(uname -sm) == 'Linux x86_64' ]] || fail "Lechwe builds only on Linux x86_64 so far, not on $(uname -sm)"
  mkdir -p "$LECHWE_CACHE"
  {
    flock --nonblock 9 || { say 'Waiting for another ./dev to finish installing'; flock 9; }
    "$@" >&2 9>&-
  } 9>"$LECHWE_CACHE/install.lock"
}

download_micromamba() {
  local file=$1
  local url=https://github.com/mamba-org/micromamba-releases/releases/download/$micromamba_release/micromamba-linux-64
  local advice='install micromamba, mamba or conda, and try again'
  say "Downloading micromamba $micromamba_release"
  if type -P curl >/dev/null; then
    curl --fail --location --progress-bar --output "$file.part" "$url"
  elif type -P wget >/dev/null; then
    wget -O "$file.part" "$url"
  else
    "${LECHWE_PYTHON:-python3}" -c 'import sys, urllib.request as r; r.urlretrieve(*sys.argv[1:])' "$url" "$file.part"
  fi || fail "cannot download $url: $advice"
  [[ $(sha256 "$file.part") == "$micromamba_sha256" ]] || fail "$url has the wrong checksum: $advice"
  chmod +x "$file.part"
  mv "$file.part" "$file"
}

is_installed() { holds "$1/.installed" "$(sha256 "$2")"; }

install_environment() {
  local prefix=$1 file=$2 installer action=update
  ! is_installed "$@" || return 0  # Another clone did it while we waited.
  if ! installer=$(type -P micromamba || type -P mamba || type -P conda); then
    installer=$LECHWE_CACHE/micromamba
    export MAMBA_ROOT_PREFIX=$LECHWE_CACHE/mamba
    [[ -x $installer ]] || download_micromamba "$installer"
  fi
  # Only a half-made environment is thrown away. A whole one is updated in place, for other clones' sake.
  [[ ! -e $prefix.unfinished ]] || rm -rf "$prefix"
  if [[ ! -e $prefix ]]; then
    action=create
    touch "$prefix.unfinished"
  fi
  say "Installing ${file##*/} into $prefix"
  # Strict priority: channels from the user's own settings must not replace conda-forge's packages.
  CONDA_CHANNELS=conda-forge CONDA_CHANNEL_PRIORITY=strict CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
    "$installer" env "$action" --prefix "$prefix" --file "$file"
  rm -f "$prefix.unfinished"
  sha256 "$file" >"$prefix/.installed"
}

# need_environment PREFIX FILE
need_environment() { is_installed "$@" || exclusively install_environment "$@"; }

unpack_duckdb_headers() {
  [[ ! -d $LECHWE_DUCKDB_INCLUDE ]] || return 0
  say "Fetching the headers of DuckDB $duckdb_version"
  local name=libduckdb-sys-$duckdb_crate_version draft=$LECHWE_DUCKDB_INCLUDE.part crates
  # `cargo info` downloads a crate without its dependencies, and builds nothing.
  (cd "$LECHWE_CACHE" && cargo info "libduckdb-sys@$duckdb_crate_version" >/dev/null)
  crates=("$CARGO_HOME"/registry/cache/*/"$name.crate")
  [[ $(sha256 "${crates[0]}") == "$duckdb_crate_sha256" ]] || fail "${crates[0]} has the wrong checksum"
  rm -rf "$draft"
  mkdir -p "$draft"
  tar -xzOf "${crates[0]}" "$name/duckdb.tar.gz" | tar -xzC "$draft" --strip-components=3 duckdb/src/include
  # Two functions here use ActiveTimer before it is complete, which clang rejects in C++23. This moves their
  # bodies to the end of the file. The checksum above fixes the line numbers.
  sed -i -e '30,32H; 52,59H; 31,32d; 53,59d; 30s/ {/;/; 52s/ {/;/' \
    -e '159{x; s/QueryMetrics()/inline QueryMetrics::&/; s/void Reset/inline void QueryMetrics::Reset/; G}' \
    "$draft/duckdb/main/profiling_utils.hpp"
  mv "$draft" "$LECHWE_DUCKDB_INCLUDE"
}

need_duckdb_headers() { [[ -d $LECHWE_DUCKDB_INCLUDE ]] || exclusively unpack_duckdb_headers; }
