# The shared library, and what `cmake --install` makes of it: a tree that can be moved.
#
#   bin/lechwe   include/lechwe/   lib/liblechwe.so   lib/cmake/Lechwe/
#   lib/lechwe/  the S3 module, and every library that these need but the C library: tools/bundle.py puts them there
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
  LINK_DEPENDS ${exports})

install(TARGETS lechwe RUNTIME DESTINATION bin COMPONENT binaries)
install(TARGETS lechwe_aws LIBRARY DESTINATION lib/lechwe COMPONENT binaries)
install(TARGETS lechwe_shared EXPORT targets
  LIBRARY DESTINATION lib COMPONENT binaries NAMELINK_COMPONENT Unspecified
  FILE_SET HEADERS DESTINATION include)
install(CODE [[
  set(prefix $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX})
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
    python $<TARGET_PROPERTY:lechwe,SOURCE_DIR>/tools/bundle.py
    ${prefix} ${prefix}/bin/lechwe ${prefix}/lib/$<TARGET_FILE_NAME:lechwe_shared>
    ${prefix}/lib/lechwe/$<TARGET_FILE_NAME:lechwe_aws>)
]])
install(EXPORT targets NAMESPACE Lechwe:: FILE LechweConfig.cmake DESTINATION lib/cmake/Lechwe)
write_basic_package_version_file(LechweConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/LechweConfigVersion.cmake DESTINATION lib/cmake/Lechwe)
