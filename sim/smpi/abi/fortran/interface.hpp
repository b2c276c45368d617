// The interface of Fortran code that calls the layer's own bindings.
#pragma once

#include "sim/smpi/abi/binary_interface.hpp"

namespace headroom::smpi::fortran {

/// The constants that Fortran knows by their address.
enum class Sentinel : std::uint8_t { Bottom, InPlace, Unweighted, WeightsEmpty, StatusIgnore, StatusesIgnore };

/// Its integer constants are those of C. As it stands, it is headroom's mpif.h, whose handles are the layer's numbers.
class FortranInterface : public BinaryInterface {
 public:
  explicit FortranInterface(const BinaryInterface& of_c) : of_c_(of_c) {}

  [[nodiscard]] HeaderConstants header_constants() const override { return of_c_.header_constants(); }
  [[nodiscard]] const BinaryInterface& fortran() const override { return *this; }
  [[nodiscard]] bool is_pointer(Kind /*kind*/) const override { return false; }
  [[nodiscard]] MPI_Fint handle_to_layer(Kind /*kind*/, Word handle) const override {
    return static_cast<MPI_Fint>(handle);
  }
  [[nodiscard]] Word handle_to_program(Kind /*kind*/, MPI_Fint number) const override { return number; }
  [[nodiscard]] int constant_to_layer(Meaning meaning, int value) const override {
    return of_c_.constant_to_layer(meaning, value);
  }
  [[nodiscard]] int constant_to_program(Meaning meaning, int value) const override {
    return of_c_.constant_to_program(meaning, value);
  }
  [[nodiscard]] void* attribute_to_program(const Call& call, int keyval, void* value) const override {
    return of_c_.attribute_to_program(call, keyval, value);
  }

  // In sentinels.cpp.
  [[nodiscard]] void* buffer_to_layer(void* address) const override;
  [[nodiscard]] int* weights_to_layer(int* weights) const override;
  [[nodiscard]] bool ignores_statuses(const void* statuses) const override;

  // In callbacks.cpp. Fortran's procedures take every argument by address.
  [[nodiscard]] ErrorFunction bind_error_handler(const Call& call, Procedure procedure) const override;
  [[nodiscard]] KeyFunctions bind_key(const Call& call, Procedure copy, Procedure erase, void* state) const override;
  [[nodiscard]] RequestFunctions bind_request(Procedure query, Procedure free, Procedure cancel,
                                              void* state) const override;

 protected:
  [[nodiscard]] virtual bool is(const void* address, Sentinel sentinel) const;

  const BinaryInterface& of_c_;
};

} // namespace headroom::smpi::fortran
