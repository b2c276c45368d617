// generate-constants FOLDER: writes the integer constants of the mpi.h that programs get, for Fortran and for the
// layer.
#include "sim/smpi/mpi/predefined_handles.hpp"

#include <mpi.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace {

struct Constant {
  std::string name;
  long long value;
  std::string type{}; ///< Of a handle.
};

#define VALUE(name) Constant{#name, name},
#define HANDLE(name, type, number) Constant{#name, number, #type},

// clang-format off
std::vector<Constant> numbers() {
  return {
    FOREACH_ERROR(VALUE) HEADROOM_FOREACH_ADDED_ERROR(VALUE)
    VALUE(MPI_COMM_TYPE_HW_GUIDED) VALUE(MPI_COMM_TYPE_HW_UNGUIDED) VALUE(MPI_MAX_PSET_NAME_LEN)
    VALUE(MPI_MAX_STRINGTAG_LEN)
    VALUE(MPI_ERR_LASTCODE) VALUE(MPI_STATUS_SIZE) VALUE(MPI_VERSION) VALUE(MPI_SUBVERSION) VALUE(MPI_THREAD_SINGLE)
    VALUE(MPI_THREAD_FUNNELED) VALUE(MPI_THREAD_SERIALIZED) VALUE(MPI_THREAD_MULTIPLE) VALUE(MPI_MAX_PROCESSOR_NAME)
    VALUE(MPI_MAX_ERROR_STRING) VALUE(MPI_MAX_DATAREP_STRING) VALUE(MPI_MAX_INFO_KEY) VALUE(MPI_MAX_INFO_VAL)
    VALUE(MPI_MAX_OBJECT_NAME) VALUE(MPI_MAX_PORT_NAME) VALUE(MPI_MAX_LIBRARY_VERSION_STRING) VALUE(MPI_ANY_SOURCE)
    VALUE(MPI_ANY_TAG) VALUE(MPI_PROC_NULL) VALUE(MPI_ROOT) VALUE(MPI_UNDEFINED) VALUE(MPI_BSEND_OVERHEAD)
    VALUE(MPI_IDENT) VALUE(MPI_SIMILAR) VALUE(MPI_UNEQUAL) VALUE(MPI_CONGRUENT) VALUE(MPI_IO) VALUE(MPI_HOST)
    VALUE(MPI_WTIME_IS_GLOBAL) VALUE(MPI_APPNUM) VALUE(MPI_TAG_UB) VALUE(MPI_UNIVERSE_SIZE) VALUE(MPI_LASTUSEDCODE)
    VALUE(MPI_KEYVAL_INVALID) VALUE(MPI_COMM_TYPE_SHARED) VALUE(MPI_GRAPH) VALUE(MPI_CART) VALUE(MPI_DIST_GRAPH)
    VALUE(MPI_MODE_NOSTORE) VALUE(MPI_MODE_NOPUT) VALUE(MPI_MODE_NOPRECEDE) VALUE(MPI_MODE_NOSUCCEED)
    VALUE(MPI_MODE_NOCHECK) VALUE(MPI_MODE_RDONLY) VALUE(MPI_MODE_RDWR) VALUE(MPI_MODE_WRONLY) VALUE(MPI_MODE_CREATE)
    VALUE(MPI_MODE_EXCL) VALUE(MPI_MODE_DELETE_ON_CLOSE) VALUE(MPI_MODE_UNIQUE_OPEN) VALUE(MPI_MODE_APPEND)
    VALUE(MPI_MODE_SEQUENTIAL) VALUE(MPI_SEEK_SET) VALUE(MPI_SEEK_CUR) VALUE(MPI_SEEK_END) VALUE(MPI_LOCK_EXCLUSIVE)
    VALUE(MPI_LOCK_SHARED) VALUE(MPI_WIN_BASE) VALUE(MPI_WIN_SIZE) VALUE(MPI_WIN_DISP_UNIT)
    VALUE(MPI_WIN_CREATE_FLAVOR) VALUE(MPI_WIN_MODEL) VALUE(MPI_WIN_UNIFIED) VALUE(MPI_WIN_SEPARATE)
    VALUE(MPI_WIN_FLAVOR_CREATE) VALUE(MPI_WIN_FLAVOR_ALLOCATE) VALUE(MPI_WIN_FLAVOR_DYNAMIC)
    VALUE(MPI_WIN_FLAVOR_SHARED) VALUE(MPI_DISTRIBUTE_BLOCK) VALUE(MPI_DISTRIBUTE_NONE) VALUE(MPI_DISTRIBUTE_CYCLIC)
    VALUE(MPI_DISTRIBUTE_DFLT_DARG) VALUE(MPI_ORDER_C) VALUE(MPI_ORDER_FORTRAN) VALUE(MPI_TYPECLASS_REAL)
    VALUE(MPI_TYPECLASS_INTEGER) VALUE(MPI_TYPECLASS_COMPLEX) VALUE(MPI_COMBINER_NAMED) VALUE(MPI_COMBINER_DUP)
    VALUE(MPI_COMBINER_CONTIGUOUS) VALUE(MPI_COMBINER_VECTOR) VALUE(MPI_COMBINER_HVECTOR_INTEGER)
    VALUE(MPI_COMBINER_HVECTOR) VALUE(MPI_COMBINER_INDEXED) VALUE(MPI_COMBINER_HINDEXED_INTEGER)
    VALUE(MPI_COMBINER_HINDEXED) VALUE(MPI_COMBINER_INDEXED_BLOCK) VALUE(MPI_COMBINER_HINDEXED_BLOCK)
    VALUE(MPI_COMBINER_STRUCT_INTEGER) VALUE(MPI_COMBINER_STRUCT) VALUE(MPI_COMBINER_SUBARRAY)
    VALUE(MPI_COMBINER_DARRAY) VALUE(MPI_COMBINER_F90_REAL) VALUE(MPI_COMBINER_F90_COMPLEX)
    VALUE(MPI_COMBINER_F90_INTEGER) VALUE(MPI_COMBINER_RESIZED)
  };
}
// clang-format on

/// Fortran constants that are recognised by their address: type, name and shape.
const std::vector<std::array<std::string, 3>> kSentinels{{"INTEGER", "MPI_BOTTOM", ""},
                                                         {"INTEGER", "MPI_IN_PLACE", ""},
                                                         {"INTEGER", "MPI_UNWEIGHTED", "(1)"},
                                                         {"INTEGER", "MPI_WEIGHTS_EMPTY", "(1)"},
                                                         {"INTEGER", "MPI_ERRCODES_IGNORE", "(1)"},
                                                         {"CHARACTER", "MPI_ARGV_NULL", "(1)"},
                                                         {"CHARACTER", "MPI_ARGVS_NULL", "(1,1)"},
                                                         {"INTEGER", "MPI_STATUS_IGNORE", "(MPI_STATUS_SIZE)"},
                                                         {"INTEGER", "MPI_STATUSES_IGNORE", "(MPI_STATUS_SIZE,1)"}};

/// A statement in columns 7 to 72 reads the same in fixed and in free form.
void declare(std::ostream& out, const std::string& type, const std::string& name, const std::string& value) {
  out << "      " << type << ' ' << name << "\n      PARAMETER (" << name << '=' << value << ")\n";
}

void write_shared(std::ostream& out) {
  for (const Constant& constant : std::vector<Constant>{{"MPI_SOURCE", 1},
                                                        {"MPI_TAG", 2},
                                                        {"MPI_ERROR", 3},
                                                        {"MPI_INTEGER_KIND", sizeof(MPI_Fint)},
                                                        {"MPI_ADDRESS_KIND", sizeof(MPI_Aint)},
                                                        {"MPI_OFFSET_KIND", sizeof(MPI_Offset)},
                                                        {"MPI_COUNT_KIND", sizeof(MPI_Count)}})
    declare(out, "INTEGER", constant.name, std::to_string(constant.value));
  for (const Constant& constant : numbers()) declare(out, "INTEGER", constant.name, std::to_string(constant.value));
  declare(out, "INTEGER(MPI_OFFSET_KIND)", "MPI_DISPLACEMENT_CURRENT", std::to_string(MPI_DISPLACEMENT_CURRENT));
  declare(out, "LOGICAL", "MPI_SUBARRAYS_SUPPORTED", ".FALSE.");
  declare(out, "LOGICAL", "MPI_ASYNC_PROTECTS_NONBLOCKING", ".FALSE.");
  for (const char* owner : {"MPI", "MPI_COMM", "MPI_WIN", "MPI_TYPE"})
    for (const char* callback : {"_DUP_FN", "_NULL_COPY_FN", "_NULL_DELETE_FN"})
      out << "      EXTERNAL " << owner << callback << '\n';
  out << "      EXTERNAL MPI_CONVERSION_FN_NULL\n";
}

void write_handles(std::ostream& out, bool typed) {
  for (const auto& [name, value, type] : std::vector<Constant>{HEADROOM_PREDEFINED_HANDLES(HANDLE)}) {
    const std::string number = std::to_string(value);
    declare(out, typed ? "TYPE(" + type + ")" : "INTEGER", name, typed ? type + "(" + number + ")" : number);
  }
}

void write_header(std::ostream& out) {
  write_shared(out);
  write_handles(out, false);
  for (const auto& [type, name, shape] : kSentinels)
    out << "      " << type << ' ' << name << shape << "\n      COMMON /" << name << "/ " << name << "\n      SAVE /"
        << name << "/\n";
  out << "      DOUBLE PRECISION MPI_WTIME, MPI_WTICK, PMPI_WTIME, PMPI_WTICK\n"
         "      EXTERNAL MPI_WTIME, MPI_WTICK, PMPI_WTIME, PMPI_WTICK\n"
         "      INTEGER(MPI_ADDRESS_KIND) MPI_AINT_ADD, MPI_AINT_DIFF\n"
         "      EXTERNAL MPI_AINT_ADD, MPI_AINT_DIFF\n";
}

void write_for_layer(std::ostream& out) {
  std::vector<Constant> all = numbers();
  all.insert(all.end(), {VALUE(MPI_TAG_LB) VALUE(MPI_DISPLACEMENT_CURRENT)});
  for (const Constant& constant : all)
    out << "inline constexpr int " << constant.name << " = " << constant.value << ";\n";
  out << "inline constexpr std::string_view kErrorClassNames[] = {\n";
  for (const Constant& error : std::vector<Constant>{FOREACH_ERROR(VALUE) HEADROOM_FOREACH_ADDED_ERROR(VALUE)})
    out << "  \"" << error.name << "\",\n";
  out << "};\n";
}

} // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: generate-constants FOLDER");
  const auto write = [&](const char* name, const auto& writer) {
    std::ofstream out(std::filesystem::path(argv[1]) / name);
    out.exceptions(std::ios::failbit | std::ios::badbit);
    out << (std::filesystem::path(name).extension() == ".hpp" ? "//" : "!") << " Generated from mpi.h.\n";
    writer(out);
    out.close();
  };
  write("constants.hpp", write_for_layer);
  write("mpif.h", write_header);
  write("constants.inc", write_shared);
  write("mpi_handles.inc", [](std::ostream& out) { write_handles(out, false); });
  write("mpi_f08_handles.inc", [](std::ostream& out) { write_handles(out, true); });
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
