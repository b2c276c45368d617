// The interface of programs that were built with Open MPI 4 or 5.
#pragma once

#include "sim/smpi/abi/foreign/interface.hpp"
#include "sim/smpi/abi/fortran/interface.hpp"

namespace headroom::smpi::open_mpi {

/// Open MPI's own Fortran bindings reach into its objects, so the layer's stand in for them.
class OpenMpiFortran final : public fortran::FortranInterface {
 public:
  explicit OpenMpiFortran(const ForeignInterface& of_c) : FortranInterface(of_c), tables_(of_c) {}

  [[nodiscard]] MPI_Fint handle_to_layer(Kind kind, Word handle) const override {
    return tables_.ForeignInterface::handle_to_layer(kind, handle);
  }
  [[nodiscard]] Word handle_to_program(Kind kind, MPI_Fint number) const override {
    return tables_.ForeignInterface::handle_to_program(kind, number);
  }
  [[nodiscard]] bool has_layers_statuses() const override { return false; }
  [[nodiscard]] MPI_Status read_status(const void* statuses, std::size_t index) const override {
    return of_c_.read_status(statuses, index);
  }
  void write_status(void* statuses, std::size_t index, const MPI_Status& status) const override {
    of_c_.write_status(statuses, index, status);
  }

 private:
  [[nodiscard]] bool is(const void* address, fortran::Sentinel sentinel) const override;

  const ForeignInterface& tables_;
};

/// A predefined handle is the address of one of the rank's variables.
class OpenMpiInterface final : public ForeignInterface {
 public:
  OpenMpiInterface();

  [[nodiscard]] const BinaryInterface& fortran() const override { return fortran_; }
  [[nodiscard]] MPI_Fint handle_to_layer(Kind kind, Word handle) const override;
  [[nodiscard]] Word handle_to_program(Kind kind, MPI_Fint number) const override;
  [[nodiscard]] int* weights_to_layer(int* weights) const override;
  [[nodiscard]] bool rebinds(std::string_view symbol) const override;
  void throw_error(int code) const override;
  [[nodiscard]] const void* function_for(std::string_view symbol, bool is_optional) const override;
  [[nodiscard]] ReductionFunction bind_reduction(const Call& call, Procedure procedure) const override;

 private:
  [[nodiscard]] std::vector<NamedFunction> own_entries() const override;

  OpenMpiFortran fortran_{*this};
};

} // namespace headroom::smpi::open_mpi
