#include "library_calls.hpp"

#include <boost/algorithm/string/find.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/range/adaptor/reversed.hpp>

#include <algorithm>
#include <fnmatch.h>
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

/// Without a template's arguments and return type, or the module's name and the underscore of a Fortran symbol.
std::string name_in_source(const std::string& function) {
  if (const std::size_t module = function.find("_MOD_"); module != std::string::npos)
    return function.substr(module + 5);
  std::string name;
  int depth = 0;
  for (const char letter : function) {
    depth += letter == '<' ? 1 : 0;
    if (depth == 0) name += letter;
    depth -= letter == '>' && depth > 0 ? 1 : 0;
  }
  if (name.ends_with('_')) name.pop_back();
  return name.substr(name.rfind(' ') + 1);
}

/// A function that ends in a jump to another leaves no frame, so the user's line may have a name that the stack lacks.
std::string as_written(const std::string& function, const std::string& source) {
  constexpr std::size_t kSamePrefix = 5;
  if (function.size() < kSamePrefix || boost::icontains(source, function)) {
    const auto written = boost::ifind_first(source, function);
    return written.empty() ? function : std::string(written.begin(), written.end());
  }
  const auto start = boost::ifind_first(source, function.substr(0, kSamePrefix)).begin();
  const auto end = std::find_if(start, source.end(),
                                [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
  return end != source.end() && *end == '(' ? std::string(start, end) : function;
}

bool is_python(const Frame& frame) { return frame.file.ends_with(".py"); }

LibraryCall python_call_at(const Site& site, std::span<const Frame> frames, Kind kind) {
  const auto is_mpi4py = [](const Frame& frame) { return frame.object.starts_with("MPI."); };
  if (!frames.empty() && std::ranges::all_of(frames, is_mpi4py))
    return {"mpi4py", kind == Kind::Request ? "Wait()" : kind == Kind::File ? "Close()" : "Free()", name_of(kind)};
  LibraryCall call;
  if (!frames.empty()) call.name = frames.back().file.starts_with("<frozen") ? "import" : frames.back().function;
  if (call.name == "__init__") call.name = "the constructor";
  if (const ReleasePair* pair = pair_for("python", site.source)) return {call.name, pair->release, pair->object};
  return call;
}

} // namespace

std::optional<LibraryCall> library_call_at(const Site& site, Kind kind) {
  const std::span<const Frame> frames = library_frames(site);
  if (is_python(site)) return python_call_at(site, frames, kind);
  if (frames.empty()) return std::nullopt;
  LibraryCall call;
  for (const Frame& frame : boost::adaptors::reverse(boost::make_iterator_range(frames.begin(), frames.end()))) {
    if (call.name.empty()) call.name = as_written(name_in_source(frame.function), site.source);
    if (const ReleasePair* pair = pair_for(frame.object, frame.function))
      return LibraryCall{call.name, pair->release, pair->object};
  }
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
