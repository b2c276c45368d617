// Nearly every call needs a few short arrays, and allocating them anew would take a tenth of its time.
#pragma once

#include <vector>

namespace headroom::capture {

/// A vector that takes over the storage of `spare`, if that has any, and leaves its own there.
template <class Value> class Borrowed : public std::vector<Value> {
 public:
  explicit Borrowed(std::vector<Value>& spare) : spare_(spare) { this->swap(spare); }
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed() {
    this->clear();
    if (this->capacity() <= kMostKept) this->swap(spare_);
  }

 private:
  static constexpr std::size_t kMostKept = 256;

  std::vector<Value>& spare_;
};

} // namespace headroom::capture
