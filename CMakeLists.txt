cmake_minimum_required(VERSION 3.22)
project(headroom VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE -O2)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Programs are loaded into headroom's process, and must not bind to its copies of fmt or the like.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

option(HEADROOM_WERROR "Treat warnings as errors" OFF)
option(HEADROOM_TESTS "Build the tests" OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${HEADROOM_WERROR}>:-Werror>)

find_package(Boost 1.74 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(PkgConfig REQUIRED)

# One library for each folder, of all the sources in it, so that a new model or format is one file.
function(headroom_folder name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_subdirectory(models)
add_subdirectory(traces)
add_subdirectory(sim/core)
add_subdirectory(sim/profiles)
add_subdirectory(sim/report)
add_subdirectory(sim/cli)

if(HEADROOM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
