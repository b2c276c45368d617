pkg_check_modules(SIMGRID REQUIRED IMPORTED_TARGET simgrid)

set(generated ${PROJECT_BINARY_DIR}/generated/sim/smpi)
headroom_generate(${generated}/own_calls.hpp)
headroom_generate(${generated}/live_wrappers.cpp)
set(added_calls ${PROJECT_BINARY_DIR}/include/headroom-mpi/added_calls.h)
headroom_generate(${added_calls})
# The program's PMPI_* calls are told from this library's by their return address.
set_source_files_properties(${generated}/live_wrappers.cpp PROPERTIES COMPILE_OPTIONS "-fno-optimize-sibling-calls;-O1;-g1")
configure_file(include/mpi.h ${PROJECT_BINARY_DIR}/include/headroom-mpi/mpi.h COPYONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(headroom_smpi SHARED ${sources} ${generated}/own_calls.hpp ${generated}/live_wrappers.cpp
                                 ${added_calls})
set_target_properties(headroom_smpi PROPERTIES OUTPUT_NAME headroom-smpi)
target_include_directories(headroom_smpi PRIVATE include)
target_link_libraries(headroom_smpi PUBLIC headroom_api PRIVATE headroom_capture headroom_panel headroom_formats
                                                                PkgConfig::SIMGRID)
target_link_options(headroom_smpi PRIVATE LINKER:-z,defs LINKER:-Bsymbolic-functions)

include(fortran/fortran.cmake)
