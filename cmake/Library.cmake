# The shared library, and what `cmake --install` makes of it: a tree that can be moved.
#
#   bin/lechwe   include/lechwe/   lib/liblechwe.so   lib/cmake/Lechwe/
#   lib/lechwe/  every library that those need, but the C library
include(CMakePackageConfigHelpers)

set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
file(GLOB public_headers CONFIGURE_DEPENDS include/lechwe/*.h)
add_library(lechwe_shared SHARED)
add_library(Lechwe::lechwe ALIAS lechwe_shared)
target_sources(lechwe_shared
  PRIVATE $<TARGET_OBJECTS:lechwe_api>
  PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${public_headers})
target_link_libraries(lechwe_shared PRIVATE lechwe_api)
target_compile_features(lechwe_shared INTERFACE cxx_std_20)
target_link_options(lechwe_shared PRIVATE LINKER:--version-script=${exports})
# Until version 1, a minor version may change the interface.
set_target_properties(lechwe_shared PROPERTIES
  OUTPUT_NAME lechwe
  EXPORT_NAME lechwe
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${exports}
  INSTALL_RPATH $ORIGIN/lechwe)
set_target_properties(lechwe PROPERTIES INSTALL_RPATH $ORIGIN/../lib/lechwe)

# DuckDB needs a newer C++ runtime than most systems have. A process loads only one, so a user's program must
# find the bundled one first, and its linker must not look for those symbols in the system's.
target_link_options(lechwe_shared INTERFACE
  $<INSTALL_INTERFACE:LINKER:--allow-shlib-undefined>
  $<INSTALL_INTERFACE:LINKER:-rpath=$<INSTALL_PREFIX>/lib/lechwe>)

install(TARGETS lechwe RUNTIME_DEPENDENCY_SET needed RUNTIME DESTINATION bin)
install(TARGETS lechwe_shared EXPORT targets RUNTIME_DEPENDENCY_SET needed
  LIBRARY DESTINATION lib
  FILE_SET HEADERS DESTINATION include)
install(RUNTIME_DEPENDENCY_SET needed DESTINATION lib/lechwe
  DIRECTORIES ${CMAKE_PREFIX_PATH}/lib
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|rt)\\.so")
install(EXPORT targets NAMESPACE Lechwe:: FILE LechweConfig.cmake DESTINATION lib/cmake/Lechwe)
write_basic_package_version_file(LechweConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/LechweConfigVersion.cmake DESTINATION lib/cmake/Lechwe)
