cmake_minimum_required(VERSION 3.20)
project(user C CXX)
find_package(headroom 0.1 REQUIRED)
enable_testing()

add_executable(holding ../../../diagnosis/programs/holding.c)
target_link_libraries(holding PRIVATE headroom::mpi)
add_library(plugin MODULE ../../version-1/plugin.cpp)
target_link_libraries(plugin PRIVATE headroom::api)

headroom_add_test(NAME tidy COMMAND holding tidy 20 RANKS 3 PROFILES mpich cray OPTIONS --plugin $<TARGET_FILE:plugin>)
headroom_add_test(NAME leaking COMMAND holding steady 20)
