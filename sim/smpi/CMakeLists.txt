pkg_check_modules(SIMGRID REQUIRED IMPORTED_TARGET simgrid)

set(generated ${PROJECT_BINARY_DIR}/generated/sim/smpi)
set(headers ${PROJECT_BINARY_DIR}/include/headroom-mpi)
set(from_table ${generated}/own_calls.hpp ${generated}/intercepted_calls.hpp ${generated}/intercepted_calls.cpp
               ${generated}/converting_calls.hpp ${generated}/c_entries.cpp ${headers}/added_calls.h)
foreach(file IN LISTS from_table)
  headroom_generate(${file})
endforeach()
# They only pass arguments on, and there are hundreds. The program's PMPI_* calls are told from SimGrid's by their
# return address, so a call must leave one.
set_source_files_properties(${generated}/intercepted_calls.cpp ${generated}/c_entries.cpp
                            PROPERTIES COMPILE_OPTIONS "-fno-optimize-sibling-calls;-O1;-g0")

# The mpi.h that programs get.
configure_file(abi/smpi/include/mpi.h ${PROJECT_BINARY_DIR}/include/headroom-mpi/mpi.h COPYONLY)

# A predefined handle is the address of a variable. Were that not weak, an executable would get a copy elsewhere.
pkg_get_variable(simgrid_include simgrid includedir)
file(READ ${simgrid_include}/smpi/smpi.h stock_header)
file(READ abi/smpi/include/mpi.h own_header)
string(REGEX MATCHALL "extern SMPI_[A-Za-z]+ +[A-Za-z0-9_]+" addresses "${stock_header}${own_header}")
list(TRANSFORM addresses REPLACE "^.* " "")
list(JOIN addresses "\n#pragma weak " addresses)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/headroom-mpi/addresses.h
     CONTENT "/* Generated from mpi.h. */\n#pragma weak headroom_datatypes\n#pragma weak @addresses@\n" @ONLY)

# Its integer constants, for the layer and for Fortran.
add_executable(generate-constants abi/generate_constants.cpp)
set_target_properties(generate-constants PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(generate-constants PRIVATE -O0)
target_include_directories(generate-constants PRIVATE ${PROJECT_SOURCE_DIR} abi/smpi/include ${SIMGRID_INCLUDE_DIRS})
add_custom_command(OUTPUT ${headers}/mpif.h ${generated}/constants.hpp DEPENDS generate-constants VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
                   COMMAND generate-constants ${generated}
                   COMMAND ${CMAKE_COMMAND} -E copy ${generated}/mpif.h ${headers})
add_custom_target(headroom_constants DEPENDS ${headers}/mpif.h ${generated}/constants.hpp)

# The only sources that see SMPI's types. All others get mpi/include/mpi.h.
file(GLOB native_sources CONFIGURE_DEPENDS simgrid/native/*.cpp)
add_library(headroom_smpi_native OBJECT ${native_sources})
target_include_directories(headroom_smpi_native PRIVATE abi/smpi/include)
target_link_libraries(headroom_smpi_native PRIVATE headroom_api PkgConfig::SIMGRID)
# is_internal goes by the return address, and in a tail call that would be the program's.
target_compile_options(headroom_smpi_native PRIVATE -fno-optimize-sibling-calls)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${native_sources} ${CMAKE_CURRENT_SOURCE_DIR}/abi/generate_constants.cpp)
add_library(headroom_smpi SHARED ${sources} ${from_table})
# It defines functions of the C library under names of its own, which the other files must not see.
set_source_files_properties(libc/file_changes.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(headroom_smpi headroom_constants)
set_target_properties(headroom_smpi PROPERTIES OUTPUT_NAME headroom-smpi)
target_include_directories(headroom_smpi PRIVATE mpi/include)
target_link_libraries(headroom_smpi PUBLIC headroom_api PRIVATE headroom_capture headroom_survey headroom_formats
                                                                headroom_smpi_native PkgConfig::SIMGRID Boost::context)
target_link_options(headroom_smpi PRIVATE LINKER:-z,defs LINKER:-Bsymbolic-functions)

include(abi/fortran/fortran.cmake)

# The variables of the real libraries, of which each rank loads a copy.
foreach(library mpich open_mpi)
  add_library(headroom_${library}_variables MODULE abi/${library}/variables.c)
  set_target_properties(headroom_${library}_variables PROPERTIES OUTPUT_NAME ${library}-variables
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/headroom)
  add_dependencies(headroom_smpi headroom_${library}_variables)
  install(TARGETS headroom_${library}_variables LIBRARY DESTINATION lib/headroom)
endforeach()
