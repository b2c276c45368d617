#include "runtime_state.hpp"

#include "interposition.hpp"

#include <cxxabi.h>

#include <cstring>
#include <iostream>

namespace headroom::smpi {
namespace {

std::array<std::ios*, 4> standard_streams() { return {&std::cout, &std::cerr, &std::clog, &std::cin}; }

} // namespace

RuntimeState RuntimeState::first;

RuntimeState::StreamState RuntimeState::state_of(const std::ios& stream) {
  return {stream.rdbuf(), stream.tie(),     stream.precision(),  stream.width(),
          stream.flags(), stream.rdstate(), stream.exceptions(), stream.fill()};
}

void RuntimeState::start() {
  first.save();
  is_started = true;
}

void RuntimeState::reset() { first.enter(); }

void RuntimeState::save() {
  is_saved_ = true;
  locale_ = std::locale();
  for (std::size_t i = 0; i < streams_.size(); ++i) streams_[i] = state_of(*standard_streams()[i]);
  exceptions_ = *reinterpret_cast<Exceptions*>(abi::__cxa_get_globals());
}

void RuntimeState::restore() const {
  const RuntimeState& own = is_saved_ ? *this : first;
  *reinterpret_cast<Exceptions*>(abi::__cxa_get_globals()) = own.exceptions_;
  if (std::locale() != own.locale_) std::locale::global(own.locale_);
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    std::ios& stream = *standard_streams()[i];
    const StreamState& wanted = own.streams_[i];
    if (state_of(stream) == wanted) continue;
    stream.exceptions(std::ios::goodbit);
    stream.rdbuf(wanted.buffer);
    stream.tie(wanted.tied);
    stream.precision(wanted.precision);
    stream.width(wanted.width);
    stream.flags(static_cast<std::ios::fmtflags>(wanted.flags));
    stream.fill(wanted.fill);
    stream.clear(static_cast<std::ios::iostate>(wanted.state));
    stream.exceptions(static_cast<std::ios::iostate>(wanted.exceptions & ~wanted.state));
  }
}

} // namespace headroom::smpi

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
extern "C" [[gnu::visibility("default")]] char* strtok(char* text, const char* separators) noexcept {
  static char* of_no_rank = nullptr;
  headroom::smpi::Process* process = headroom::smpi::program();
  return strtok_r(text, separators, process != nullptr ? &process->runtime.token_rest : &of_no_rank);
}
