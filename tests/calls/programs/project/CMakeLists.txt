# A project that knows nothing of headroom.
cmake_minimum_required(VERSION 3.22)
project(user C)
find_package(MPI REQUIRED)
enable_testing()

add_executable(special ../special.c)
target_link_libraries(special MPI::MPI_C)
foreach(test nothing profiled)
  add_test(NAME ${test} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:special> ${test})
endforeach()
