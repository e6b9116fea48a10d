# One folder for all presets: the Rust code is never instrumented.
set(cargo_output ${PROJECT_SOURCE_DIR}/build/cargo)
set(shim ${CMAKE_CURRENT_BINARY_DIR}/libraft_shim.a)
add_custom_command(
  OUTPUT ${shim}
  # Without PROTOC the crate uses the protoc that it bundles; it rejects recent ones.
  # Cargo.lock must keep protobuf-build at 0.14.1: 0.14.0 panics on meeting a recent one.
  COMMAND ${CMAKE_COMMAND} -E env --unset=PROTOC CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=gcc
          cargo build --locked --quiet --target-dir ${cargo_output}
  COMMAND ${CMAKE_COMMAND} -E copy ${cargo_output}/debug/libraft_shim.a ${shim}
  DEPENDS Cargo.toml Cargo.lock raft_shim.rs
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Building the raft crate")

add_executable(raft_link_test EXCLUDE_FROM_ALL raft_link_test.cc ${shim})
target_link_libraries(raft_link_test PRIVATE ${shim} GTest::gmock GTest::gtest_main Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(raft_link_test PRIVATE -O0)
add_test(NAME raft_link COMMAND raft_link_test)
add_dependencies(tests raft_link_test)
