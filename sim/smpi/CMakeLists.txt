pkg_check_modules(SIMGRID REQUIRED IMPORTED_TARGET simgrid)

set(generated ${PROJECT_BINARY_DIR}/generated/sim/smpi)
headroom_generate(${generated}/own_calls.hpp)
headroom_generate(${generated}/live_wrappers.cpp)
set(added_calls ${PROJECT_BINARY_DIR}/include/headroom-mpi/added_calls.h)
headroom_generate(${added_calls})
# The program's PMPI_* calls are told from this library's by their return address.
set_source_files_properties(${generated}/live_wrappers.cpp PROPERTIES COMPILE_OPTIONS "-fno-optimize-sibling-calls;-O1;-g0")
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

file(GLOB sources CONFIGURE_DEPENDS runtime/*.cpp mpi/*/*.cpp libc/*.cpp loader/*.cpp simgrid/*.cpp)
add_library(headroom_smpi SHARED ${sources} ${generated}/own_calls.hpp ${generated}/live_wrappers.cpp
                                 ${added_calls})
set_target_properties(headroom_smpi PROPERTIES OUTPUT_NAME headroom-smpi)
target_include_directories(headroom_smpi PRIVATE abi/smpi/include)
target_link_libraries(headroom_smpi PUBLIC headroom_api PRIVATE headroom_capture headroom_survey headroom_formats
                                                                PkgConfig::SIMGRID)
target_link_options(headroom_smpi PRIVATE LINKER:-z,defs LINKER:-Bsymbolic-functions)

include(abi/fortran/fortran.cmake)
include(abi/mpich/mpich.cmake)
