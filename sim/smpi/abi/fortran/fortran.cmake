# Fortran's side of the layer: the bindings, mpif.h and the modules.
set(here ${CMAKE_CURRENT_LIST_DIR})

headroom_generate(${generated}/fortran_bindings.cpp)
target_sources(headroom_smpi PRIVATE ${generated}/fortran_bindings.cpp)
# They only pass arguments on, and there are hundreds.
set_source_files_properties(${generated}/fortran_bindings.cpp PROPERTIES COMPILE_OPTIONS -Og)

set(fortran_headers ${headers}/mpif.h)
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
add_dependencies(headroom_fortran_headers headroom_constants)
add_dependencies(headroom_smpi headroom_fortran_headers)
