cmake_minimum_required(VERSION 3.30)
project(Lechwe VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_BUILD_RPATH ${PROJECT_BINARY_DIR}/lib)  # For the module that src/s3 loads.
# Fused multiply-add would make decoded floats depend on the processor.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -ffp-contract=off)
# The layers go into the shared library too. Nothing overrides their functions, so calls may be inlined.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)

include(cmake/Dependencies.cmake)
include(cmake/Layer.cmake)
include(cmake/Sanitizers.cmake)
enable_testing()
add_custom_target(tests)
add_subdirectory(tests/raft_link)

# The layers, lowest first. docs/architecture.md gives each one's job.
lechwe_layer(base PUBLIC Threads::Threads PRIVATE Crc32c::crc32c simdjson::simdjson)

lechwe_layer(schema USES base PRIVATE hwy::hwy_contrib)
target_compile_options(lechwe_schema PRIVATE -O3)

lechwe_layer(arrow USES schema)

lechwe_layer(store USES base)

lechwe_layer(s3 USES store PRIVATE ${CMAKE_DL_LIBS})
include(cmake/AwsModule.cmake)

lechwe_layer(segment USES schema store PRIVATE hwy::hwy absl::flat_hash_map zstd::libzstd_shared)
target_compile_options(lechwe_segment PRIVATE -O3)

lechwe_layer(lake USES segment)

lechwe_layer(log USES base)

lechwe_layer(tablet USES lake)

lechwe_layer(catalog USES schema)

lechwe_layer(engine USES catalog log tablet)
# It runs long, and the linker would give the engine the tests' unoptimised copies of shared templates.
target_compile_options(engine_test PRIVATE -O1)

lechwe_layer(text USES schema PRIVATE absl::time hwy::hwy ${iconv_library} simdjson::simdjson ZLIB::ZLIB)

lechwe_layer(sql USES engine s3 text PRIVATE duckdb)
target_precompile_headers(lechwe_sql PRIVATE <duckdb.hpp> <expected> <format>)

lechwe_layer(load USES sql)

lechwe_layer(api USES arrow sql)
target_include_directories(lechwe_api PUBLIC include)
target_compile_definitions(lechwe_api PRIVATE LECHWE_INTERNAL LECHWE_VERSION="${PROJECT_VERSION}")

lechwe_layer(cli USES api load PRIVATE CLI11::CLI11 PkgConfig::libedit)
target_compile_definitions(lechwe_cli PRIVATE LECHWE_VERSION="${PROJECT_VERSION}")
# Parsing arguments takes no time to run, and long to optimise.
set_source_files_properties(src/cli/command_line.cc PROPERTIES COMPILE_OPTIONS -O0)

add_executable(lechwe src/cli/main.cc)
target_link_libraries(lechwe PRIVATE lechwe_cli mimalloc)

include(cmake/Library.cmake)

add_subdirectory(python)
add_subdirectory(examples/cpp)

add_executable(ssb_generate bench/ssb/generate.cc)
target_link_libraries(ssb_generate PRIVATE lechwe_base)
add_subdirectory(bench/kv)

add_executable(bucket_driver tests/bucket_driver.cc)
target_link_libraries(bucket_driver PRIVATE lechwe_s3)
target_compile_options(bucket_driver PRIVATE -O0)
