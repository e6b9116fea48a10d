# lechwe_layer(NAME [USES layer...] [PUBLIC library...] [PRIVATE library...])
#
# Makes the library lechwe_NAME from the sources under src/NAME, and the program NAME_test from the
# *_test.cc files among them. Each *_fuzz.cc is a program of its own. A layer's include path holds only itself
# and the layers that it USES, so an include that points the wrong way does not compile.
function(lechwe_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PUBLIC;PRIVATE")
  set(folder ${PROJECT_SOURCE_DIR}/src/${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc ${folder}/*.h)
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cc$")
  set(fuzzers ${sources})
  list(FILTER fuzzers INCLUDE REGEX "_fuzz\\.cc$")
  list(FILTER sources EXCLUDE REGEX "(_test|_fuzz|/main)\\.cc$")

  set(include_root ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${folder} ${include_root}/${name} SYMBOLIC)

  list(TRANSFORM arg_USES PREPEND lechwe_)
  add_library(lechwe_${name} STATIC ${sources})
  set_target_properties(lechwe_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(lechwe_${name} PUBLIC ${include_root})
  target_link_libraries(lechwe_${name} PUBLIC ${arg_USES} ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})

  if(tests)
    add_executable(${name}_test EXCLUDE_FROM_ALL ${tests})
    target_link_libraries(${name}_test PRIVATE lechwe_${name} ${arg_PRIVATE} GTest::gmock GTest::gtest_main)
    # Tests spend their time in the libraries; optimising the test bodies only slows the build.
    target_compile_options(${name}_test PRIVATE -O0)
    add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${folder})
    add_dependencies(tests ${name}_test)
  endif()

  foreach(source ${fuzzers})
    cmake_path(GET source STEM fuzzer)
    if(LECHWE_SANITIZE MATCHES fuzzer)
      add_executable(${fuzzer} EXCLUDE_FROM_ALL ${source})
      target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
    else()
      # Never built: it gives the linter a compile command, and the linter keeps the file from rotting.
      add_library(${fuzzer} OBJECT EXCLUDE_FROM_ALL ${source})
    endif()
    target_link_libraries(${fuzzer} PRIVATE lechwe_${name} ${arg_PRIVATE})
  endforeach()
endfunction()
