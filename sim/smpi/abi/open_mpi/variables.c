/* The variables that Open MPI's library exports. Only their addresses matter, and an executable has copies of some. */

/* NOLINTBEGIN(readability-identifier-naming): Open MPI's names. */
#define HANDLE(name, mpich, standard, open_mpi, variable) long variable;
#include "../foreign/handles.def"

long ompi_mpi_errors_throw_exceptions[128]; /* The C++ bindings write their functions into it. */
long ompi_mpi_2cplex, ompi_mpi_2dblcplex, ompi_mpi_real2, ompi_mpi_complex4;
long ompi_mpi_short_float, ompi_mpi_c_short_float_complex, ompi_mpi_cxx_sfltcplex;
long mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
long mpi_fortran_status_ignore_, mpi_fortran_statuses_ignore_, mpi_fortran_errcodes_ignore_;
long mpi_fortran_argv_null_, mpi_fortran_argvs_null_;
long* MPI_F_STATUS_IGNORE = &mpi_fortran_status_ignore_;
long* MPI_F_STATUSES_IGNORE = &mpi_fortran_statuses_ignore_;
long* MPI_F08_STATUS_IGNORE = &mpi_fortran_status_ignore_;
long* MPI_F08_STATUSES_IGNORE = &mpi_fortran_statuses_ignore_;

/* The C++ bindings refer to these, and use them only in calls that cannot be simulated. */
long ompi_errcode_intern_lastused, ompi_errcodes_intern, ompi_registered_datareps;
long opal_class_init_epoch, opal_list_item_t_class, opal_uses_threads;
/* NOLINTEND(readability-identifier-naming) */
