#include "library_calls.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>

#include <algorithm>
#include <fnmatch.h>
#include <ranges>
#include <span>

namespace headroom {
namespace {

struct ReleasePair {
  std::string library;
  std::string function;
  std::string release;
  std::string object;
};

const std::vector<ReleasePair>& release_pairs() {
  static const std::vector<ReleasePair> all = [] {
    static constexpr std::pair<const char*, const char*> kFiles[] = {
#include "library_calls.inc"
    };
    std::vector<std::string> lines;
    boost::split(lines, kFiles[0].second, [](char letter) { return letter == '\n'; });
    std::vector<ReleasePair> pairs;
    for (const std::string& line : lines) {
      if (line.empty() || line.starts_with('#')) continue;
      std::vector<std::string> cells;
      boost::split(cells, line, [](char letter) { return letter == '\t'; });
      cells.resize(4);
      pairs.push_back({cells[0], cells[1], cells[2], cells[3]});
    }
    return pairs;
  }();
  return all;
}

const ReleasePair* pair_for(const std::string& library, const std::string& function) {
  const auto found = std::ranges::find_if(release_pairs(), [&](const ReleasePair& pair) {
    return fnmatch(pair.function.c_str(), function.c_str(), 0) == 0 &&
           fnmatch(pair.library.c_str(), library.c_str(), 0) == 0;
  });
  return found != release_pairs().end() ? &*found : nullptr;
}

/// From the user's line outwards. All of the stack, if no line of it is the user's.
std::span<const Frame> user_frames(const Site& site) {
  const auto own = std::ranges::find(site.stack, false, &Frame::in_library);
  return own != site.stack.end() ? std::span(own, site.stack.end()) : site.stack;
}

/// Innermost first, without MPI's own bindings for Fortran and C++.
std::span<const Frame> library_frames(const Site& site) {
  const auto is_binding = [](const Frame& frame) {
    return frame.object.starts_with("libmpi") || boost::istarts_with(frame.function, "mpi_") ||
           frame.function.starts_with("MPI::");
  };
  const auto own = std::ranges::find(site.stack, false, &Frame::in_library);
  return {std::find_if_not(site.stack.begin(), own, is_binding), own};
}

/// A Fortran function's symbol has an underscore added, and a member of a module that module's name.
std::string name_in_source(std::string function) {
  if (const std::size_t module = function.find("_MOD_"); module != std::string::npos)
    return function.substr(module + 5);
  if (function.ends_with('_')) function.pop_back();
  return function;
}

} // namespace

std::optional<LibraryCall> library_call_at(const Site& site) {
  const std::span<const Frame> frames = library_frames(site);
  // A script's stack has no frames of compiled code, so only its source line tells mpi4py from other modules.
  const bool is_python = site.file.ends_with(".py");
  if (frames.empty() && !is_python) return std::nullopt;
  LibraryCall call;
  const ReleasePair* pair = is_python ? pair_for("python", site.source) : nullptr;
  for (const Frame& frame : std::views::reverse(frames)) {
    if (call.name.empty()) call.name = name_in_source(frame.function);
    if (pair == nullptr) pair = pair_for(frame.object, frame.function);
  }
  if (pair == nullptr) return call;
  call.release = pair->release;
  call.object = pair->object;
  return call;
}

bool shuts_library_down(const Site& site) {
  return std::ranges::any_of(library_frames(site), [](const Frame& frame) {
    const ReleasePair* pair = pair_for(frame.object, frame.function);
    return pair != nullptr && pair->release.empty();
  });
}

bool have_same_user_lines(const Site& one, const Site& other) {
  const auto same = [](const Frame& a, const Frame& b) {
    return a.line > 0 ? a.line == b.line && a.path == b.path : a == b;
  };
  return same(one, other) && std::ranges::equal(user_frames(one), user_frames(other), same);
}

} // namespace headroom
