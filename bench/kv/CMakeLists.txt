# One program for each engine, so that none shares a heap or a profile with another. `./dev bench kv` builds them.
add_custom_target(kv)
add_library(kv_driver OBJECT EXCLUDE_FROM_ALL driver.cc main.cc shape.cc)
target_link_libraries(kv_driver PUBLIC Threads::Threads xxhash)

function(kv_program engine library)
  add_executable(kv_${engine} EXCLUDE_FROM_ALL ${engine}_engine.cc ${ARGN})
  target_link_libraries(kv_${engine} PRIVATE kv_driver ${library})
  add_dependencies(kv kv_${engine})
endfunction()

kv_program(lechwe Lechwe::lechwe arrow_rows.cc)
# Only for the declarations of Arrow's C structs, which a user would take from any Arrow library.
target_include_directories(kv_lechwe PRIVATE ${PROJECT_BINARY_DIR}/include/arrow)

kv_program(sqlite sqlite3)
kv_program(duckdb duckdb)

# Not searched for: it may be installed long after this is configured.
set(LECHWE_PEERS $ENV{LECHWE_CACHE}/peers CACHE PATH "Where bench/kv/environment.yml is installed")
kv_program(rocksdb rocksdb)
target_include_directories(kv_rocksdb SYSTEM PRIVATE ${LECHWE_PEERS}/include)
target_link_directories(kv_rocksdb PRIVATE ${LECHWE_PEERS}/lib)
