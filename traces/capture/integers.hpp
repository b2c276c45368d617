// Numbers that a call takes as int, and its large-count form as MPI_Count or MPI_Aint.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <utility>

namespace headroom::capture {

/// An array that the call reads.
class Integers {
 public:
  Integers() = default;
  template <std::signed_integral Number>
  Integers(const Number* numbers) : numbers_(numbers), is_wide_(sizeof(Number) > sizeof(int)) {}

  explicit operator bool() const { return numbers_ != nullptr; }
  std::int64_t operator[](std::int64_t i) const {
    if (!is_wide_) return static_cast<const int*>(numbers_)[i];
    std::int64_t number = 0;
    std::memcpy(&number, static_cast<const std::int64_t*>(numbers_) + i, sizeof number);
    return number;
  }

 private:
  const void* numbers_ = nullptr;
  bool is_wide_ = false;
};

/// A variable that the call writes.
class Integer {
 public:
  template <std::signed_integral Number>
  Integer(Number* place) : place_(place), is_wide_(sizeof(Number) > sizeof(int)) {}

  explicit operator bool() const { return place_ != nullptr; }
  [[nodiscard]] bool can_hold(std::int64_t value) const { return is_wide_ || std::in_range<int>(value); }
  [[nodiscard]] std::int64_t get() const {
    return is_wide_ ? Integers(static_cast<const std::int64_t*>(place_))[0] : *static_cast<const int*>(place_);
  }
  void set(std::int64_t value) const {
    if (is_wide_)
      std::memcpy(place_, &value, sizeof value);
    else
      *static_cast<int*>(place_) = static_cast<int>(value);
  }

 private:
  void* place_;
  bool is_wide_;
};

} // namespace headroom::capture
