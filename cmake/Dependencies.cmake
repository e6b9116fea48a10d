find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
foreach(package absl CLI11 Crc32c GTest hwy mimalloc simdjson zstd)
  find_package(${package} CONFIG REQUIRED)
endforeach()
find_package(AWSSDK CONFIG REQUIRED QUIET COMPONENTS identity-management s3 sts)
# Not FindIconv: it would choose the C library's iconv, while the header that we see is libiconv's.
find_library(iconv_library iconv REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)

# The libduckdb package has no headers; ./dev unpacks the matching ones.
set(LECHWE_DUCKDB_INCLUDE "" CACHE PATH "DuckDB's src/include, of exactly the library's version")
find_library(duckdb_library duckdb REQUIRED)
add_library(duckdb SHARED IMPORTED)
set_target_properties(duckdb PROPERTIES
  IMPORTED_LOCATION ${duckdb_library}
  INTERFACE_INCLUDE_DIRECTORIES ${LECHWE_DUCKDB_INCLUDE})
