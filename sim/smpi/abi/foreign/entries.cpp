// The functions of a real library that the loader binds a program's imports to.
#include "interface.hpp"
#include "sim/smpi/runtime/process.hpp"
#include "symbols.hpp"
#include "traces/capture/calls.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace headroom::smpi {
namespace {

/// Each missing function takes a stub of its own, which knows its name.
constexpr std::size_t kStubs = 512;
std::vector<std::string> missing;

[[noreturn, gnu::noinline]] void refuse(std::size_t stub) {
  calling_process(calls::Pcontrol)
      .fail(Ending::Type::Unsupported,
            fmt::format("rank {} called {}, which cannot be simulated", me().rank, missing.at(stub)));
}

template <std::size_t Stub> void stub() { refuse(Stub); }

template <std::size_t... Stub> const void* stub_for(std::string_view name, std::index_sequence<Stub...> /*all*/) {
  static constexpr std::array<void (*)(), sizeof...(Stub)> kAll{stub<Stub>...};
  auto index = static_cast<std::size_t>(std::ranges::find(missing, name) - missing.begin());
  if (index == missing.size() && index < kStubs)
    missing.emplace_back(index + 1 < kStubs ? name : "a function of its MPI library");
  return reinterpret_cast<const void*>(kAll.at(std::min(index, kStubs - 1)));
}

int has_no_gpu_support() { return 0; }

} // namespace

bool ForeignInterface::rebinds(std::string_view symbol) const { return is_mpi_name(symbol); }

const void* ForeignInterface::function_for(std::string_view symbol, bool is_optional) const {
  if (entries_.empty()) {
    for (const NamedFunction& each : own_entries()) entries_.emplace(each.name, each.function);
    for (const NamedFunction& each : c_entries()) entries_.emplace(each.name, each.function);
    for (const char* gpu : {"cuda", "hip", "rocm", "ze"})
      entries_.emplace(fmt::format("MPIX_Query_{}_support", gpu), reinterpret_cast<const void*>(has_no_gpu_support));
  }
  std::string name(symbol.substr(symbol.starts_with('P') ? 1 : 0));
  boost::replace_last(name, "_toint", "_c2f");
  boost::replace_last(name, "_fromint", "_f2c");
  if (const auto found = entries_.find(name); found != entries_.end()) return found->second;
  return is_optional ? nullptr : stub_for(name, std::make_index_sequence<kStubs>());
}

} // namespace headroom::smpi
