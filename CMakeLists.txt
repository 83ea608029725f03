# For users of the library. The samples, tests and benchmarks are built with Bazel.
cmake_minimum_required(VERSION 3.21)
project(clweave VERSION 0.1.0 DESCRIPTION "A task-graph runtime over OpenCL" LANGUAGES CXX)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Boost 1.74 REQUIRED COMPONENTS filesystem thread wave)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(OpenCL REQUIRED)
find_package(TBB 2021 REQUIRED)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS runtime/*.cc)
add_library(clweave ${sources})
add_library(clweave::clweave ALIAS clweave)
set_target_properties(clweave PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(clweave PUBLIC cxx_std_20)
target_compile_options(clweave PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-fno-semantic-interposition>)
target_include_directories(clweave
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${PROJECT_SOURCE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(clweave
  PUBLIC OpenCL::OpenCL
  PRIVATE $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
          Boost::filesystem Boost::thread Boost::wave TBB::tbb Threads::Threads)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/clweave)
install(TARGETS clweave EXPORT clweave)
install(DIRECTORY include/clweave TYPE INCLUDE)
install(EXPORT clweave NAMESPACE clweave:: FILE clweave-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(clweave-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/clweave-config.cmake ${PROJECT_BINARY_DIR}/clweave-config-version.cmake
  DESTINATION ${package_dir})

# Relative to the .pc file, so that an installed tree may be moved.
file(RELATIVE_PATH pc_includedir
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/clweave.pc.in clweave.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/clweave.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
