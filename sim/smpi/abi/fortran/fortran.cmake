# Fortran's side of the layer: the bindings, mpif.h and the modules.
set(here ${CMAKE_CURRENT_LIST_DIR})
set(headers ${PROJECT_BINARY_DIR}/include/headroom-mpi)

headroom_generate(${generated}/fortran_bindings.cpp)
file(GLOB fortran_sources CONFIGURE_DEPENDS ${here}/*.cpp)
target_sources(headroom_smpi PRIVATE ${fortran_sources} ${generated}/fortran_bindings.cpp)
# They only pass arguments on, and there are hundreds.
set_source_files_properties(${generated}/fortran_bindings.cpp PROPERTIES COMPILE_OPTIONS -Og)

add_executable(generate-fortran-constants ${here}/modules/constants.cpp)
set_target_properties(generate-fortran-constants PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(generate-fortran-constants PRIVATE -O0)
target_include_directories(generate-fortran-constants PRIVATE ${PROJECT_SOURCE_DIR} abi/smpi/include ${SIMGRID_INCLUDE_DIRS})
set(fortran_headers ${headers}/mpif.h)
add_custom_command(OUTPUT ${headers}/mpif.h DEPENDS generate-fortran-constants VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
                   COMMAND generate-fortran-constants ${generated}
                   COMMAND ${CMAKE_COMMAND} -E copy ${generated}/mpif.h ${headers})

find_program(HEADROOM_GFORTRAN gfortran)
if(HEADROOM_GFORTRAN)
  set(interfaces ${generated}/mpi_interfaces.inc ${generated}/mpi_f08_interfaces.inc)
  foreach(file IN LISTS interfaces)
    headroom_generate(${file})
  endforeach()
  set(modules ${headers}/mpi.mod ${headers}/mpi_f08.mod ${headers}/headroom_mpi_base.mod)
  # gfortran leaves a module that has not changed untouched.
  add_custom_command(OUTPUT ${modules} DEPENDS ${here}/modules/mpi.F90 ${interfaces} ${headers}/mpif.h VERBATIM
                     COMMAND ${HEADROOM_GFORTRAN} -fsyntax-only -ffree-line-length-none -I${generated} -J${headers}
                             ${here}/modules/mpi.F90
                     COMMAND ${CMAKE_COMMAND} -E touch ${modules})
  list(APPEND fortran_headers ${modules})
else()
  message(WARNING "gfortran was not found, so the modules mpi and mpi_f08 will be missing")
endif()
add_custom_target(headroom_fortran_headers DEPENDS ${fortran_headers})
add_dependencies(headroom_smpi headroom_fortran_headers)
