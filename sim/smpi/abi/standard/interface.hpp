// The standard ABI of MPI 5.
#pragma once

#include "sim/smpi/abi/foreign/interface.hpp"

namespace headroom::smpi {

class StandardInterface final : public ForeignInterface {
 public:
  StandardInterface()
      : ForeignInterface(
            {.abi = Abi::Standard,
             .header = {.bsend_overhead = 512, .version = 5, .max_object_name = 128, .displacement_current = -1},
             .status = {.size = 8, .source = 0, .internal = 3},
             .last_error_code = 16383,
             .first_own_keyval = 1024,
             .in_place = 1}) {}

  [[nodiscard]] int* weights_to_layer(int* weights) const override {
    const auto word = reinterpret_cast<Word>(weights);
    return word == 10 ? MPI_UNWEIGHTED : word == 11 ? MPI_WEIGHTS_EMPTY : weights;
  }

 private:
  static int get_version(int* major, int* minor) {
    *major = 1;
    *minor = 0;
    return MPI_SUCCESS;
  }

  [[nodiscard]] std::vector<NamedFunction> own_entries() const override {
    return {{"MPI_Abi_get_version", get_version}};
  }
};

} // namespace headroom::smpi
