# A user's project, built by scripts/test_install against an installed clweave.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)
find_package(clweave 0.1 REQUIRED)
add_executable(consumer ../../samples/image_add.cc)
target_link_libraries(consumer PRIVATE clweave::clweave)
