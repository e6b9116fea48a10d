cmake_minimum_required(VERSION 3.18)
project(LechweExample LANGUAGES CXX)

# Lechwe's own build has the target already.
if(NOT TARGET Lechwe::lechwe)
  find_package(Lechwe 0.1 REQUIRED)
endif()

add_executable(orders orders.cc)
target_link_libraries(orders PRIVATE Lechwe::lechwe)
