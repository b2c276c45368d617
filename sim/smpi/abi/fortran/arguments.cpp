#include "arguments.hpp"

#include "sim/smpi/abi/binary_interface.hpp"
#include "sim/smpi/runtime/process.hpp"

#include <algorithm>

namespace headroom::smpi::fortran {
namespace {

constexpr int kLongestText = 8192;
constexpr char kUnwritten = '\x01';

} // namespace

TextResult::TextResult(int asked) : text_(static_cast<std::size_t>(std::max(asked, kLongestText)) + 1, '\0') {
  text_[0] = kUnwritten;
}

void TextResult::store(char* place, std::size_t length) const {
  if (text_[0] == kUnwritten) return;
  const std::size_t copied = std::string_view(text_.c_str()).copy(place, length);
  std::fill(place + copied, place + length, ' ');
}

std::string trimmed(const char* text, std::size_t length) {
  return {text, std::string_view(text, length).find_last_not_of(' ') + 1};
}

std::string stripped(const char* text, std::size_t length) {
  std::string result = trimmed(text, length);
  return result.erase(0, result.find_first_not_of(' '));
}

MPI_Aint integer_of_attribute(Kind owner, int keyval, void* value) {
  return attribute_value(owner, run().interface.constant_to_layer(Meaning::keyval, keyval), value);
}

std::vector<MPI_Aint> widened(const MPI_Fint* addresses, int count) {
  const InLayer in_layer(me());
  return {addresses, addresses + std::max(count, 0)};
}

void count_from_one(int code, int* indices, int count) {
  if (code != MPI_SUCCESS && run().interface.constant_to_layer(Meaning::error, code) != MPI_ERR_IN_STATUS) return;
  for (int i = 0; i < count; ++i)
    if (indices[i] >= 0) ++indices[i];
}

} // namespace headroom::smpi::fortran
