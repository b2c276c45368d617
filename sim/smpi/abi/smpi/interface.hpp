// The interface of programs that were built with headroom's compilers or with smpicc.
#pragma once

#include "sim/smpi/abi/fortran/interface.hpp"

namespace headroom::smpi {

/// Handles are pointers. A predefined one is the address of a variable of SMPI's, and any other is the layer's number.
class SmpiInterface : public BinaryInterface {
 public:
  [[nodiscard]] HeaderConstants header_constants() const override { return {}; }
  [[nodiscard]] bool is_pointer(Kind /*kind*/) const override { return true; }
  [[nodiscard]] MPI_Fint handle_to_layer(Kind kind, Word handle) const override;
  [[nodiscard]] Word handle_to_program(Kind kind, MPI_Fint number) const override;
  [[nodiscard]] void* buffer_to_layer(void* address) const override;
  [[nodiscard]] const BinaryInterface& fortran() const override { return fortran_; }

 private:
  smpi::fortran::FortranInterface fortran_{*this};
};

/// SMPI's own mpi.h, without the constants that include/mpi.h corrects.
class StockSmpiInterface final : public SmpiInterface {
 public:
  [[nodiscard]] HeaderConstants header_constants() const override;
  [[nodiscard]] int constant_to_layer(Meaning meaning, int value) const override;
  [[nodiscard]] int constant_to_program(Meaning meaning, int value) const override;
  [[nodiscard]] int* weights_to_layer(int* weights) const override;
};

} // namespace headroom::smpi
