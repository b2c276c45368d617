// What the interfaces of the real libraries have in common: each is a column of the same tables.
#pragma once

#include "sim/smpi/abi/c_call.hpp"
#include "values.hpp"

#include <map>

namespace headroom::smpi {

class ForeignInterface : public BinaryInterface {
 public:
  /// In ints.
  struct StatusLayout {
    std::size_t size;
    std::size_t source;   ///< The tag and the error follow it.
    std::size_t internal; ///< Two that programs cannot see.
  };

  struct Facts {
    Abi abi;
    HeaderConstants header;
    StatusLayout status;
    int last_error_code;
    int first_own_keyval; ///< Above the predefined keys, where those are small numbers.
    Word in_place;
  };

  explicit ForeignInterface(const Facts& facts) : facts_(facts) {}

  [[nodiscard]] HeaderConstants header_constants() const override { return facts_.header; }
  /// Unless a library has other handles there, or bindings that call the layer's.
  [[nodiscard]] const BinaryInterface& fortran() const override { return *this; }
  [[nodiscard]] bool is_pointer(Kind /*kind*/) const override { return true; }
  /// A predefined handle is a small number, and any other is the layer's number moved above those.
  [[nodiscard]] MPI_Fint handle_to_layer(Kind kind, Word handle) const override;
  [[nodiscard]] Word handle_to_program(Kind kind, MPI_Fint number) const override;
  [[nodiscard]] int constant_to_layer(Meaning meaning, int value) const override;
  [[nodiscard]] int constant_to_program(Meaning meaning, int value) const override;
  [[nodiscard]] void* buffer_to_layer(void* address) const override;
  [[nodiscard]] void* attribute_to_program(const Call& call, int keyval, void* value) const override;
  [[nodiscard]] bool has_layers_statuses() const override { return false; }
  [[nodiscard]] MPI_Status read_status(const void* statuses, std::size_t index) const override;
  void write_status(void* statuses, std::size_t index, const MPI_Status& status) const override;

  // In entries.cpp.
  [[nodiscard]] bool rebinds(std::string_view symbol) const override;
  [[nodiscard]] const void* function_for(std::string_view symbol, bool is_optional) const override;

 protected:
  /// The library's functions beside the calls of the table, or in place of some.
  [[nodiscard]] virtual std::vector<NamedFunction> own_entries() const = 0;

 private:
  Facts facts_;
  mutable std::map<std::string, const void*, std::less<>> entries_;
};

} // namespace headroom::smpi
