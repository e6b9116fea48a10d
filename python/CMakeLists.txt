# Makes build/python/lechwe, which can be imported: the extension, and links to the sources and the program.
set(Python_ROOT_DIR $ENV{CONDA_PREFIX})
find_package(Python REQUIRED COMPONENTS Interpreter Development.SABIModule)
set(package ${PROJECT_BINARY_DIR}/python/lechwe)

file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
# The oldest Python is also in pyproject.toml.
Python_add_library(lechwe_python MODULE USE_SABI 3.10 WITH_SOABI ${sources})
set_target_properties(lechwe_python PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY ${package}
  CXX_VISIBILITY_PRESET hidden)
# Of the layers it takes only a few headers, which need no library.
target_include_directories(lechwe_python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(lechwe_python PRIVATE Lechwe::lechwe)
target_link_options(lechwe_python PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/lechwe lechwe/*.py lechwe/*.pyi lechwe/py.typed)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/lechwe/${module} ${package}/${module} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
