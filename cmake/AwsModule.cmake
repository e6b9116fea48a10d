# liblechwe_aws.so holds all that needs the AWS SDK. The layer `s3` loads it when a bucket is first opened, and
# finds it by the run path of the program or library that it is part of.
add_library(lechwe_aws MODULE src/aws/sdk_transport.cc)
target_include_directories(lechwe_aws PRIVATE src)
target_link_libraries(lechwe_aws PRIVATE
  aws-cpp-sdk-core aws-cpp-sdk-identity-management aws-cpp-sdk-s3 aws-cpp-sdk-sts)
target_link_options(lechwe_aws PRIVATE LINKER:--as-needed LINKER:--no-undefined)
# It only hands requests to the SDK, whose headers take long to optimise.
target_compile_options(lechwe_aws PRIVATE -O0)
set_target_properties(lechwe_aws PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
add_dependencies(lechwe_s3 lechwe_aws)
