// The report and the progress line on standard error.
#pragma once

#include "sim/core/judging/progress.hpp"
#include "sim/core/verdict.hpp"

#include <cstdint>
#include <string>

namespace headroom {

struct Terminal {
  bool interactive = false; ///< A line can be drawn again. Show no progress otherwise.
  bool colour = false;
  int columns = 100;

  /// Plain for pipes and files, and without colour under NO_COLOR.
  static Terminal of(int descriptor);
};

enum class Detail : std::uint8_t {
  Brief, ///< Of several profiles: each fault once, and the libraries in use today by their outcome.
  All,
};

/// The findings, and then the verdicts.
std::string render_terminal(const Report& report, const Terminal& terminal = {}, Detail detail = Detail::Brief);

/// One line that fits the terminal, without a newline.
std::string render_progress(const Progress& progress, const Terminal& terminal = {});

/// Print this before each progress line, and before whatever follows the last.
inline constexpr const char* kEraseLine = "\r\x1b[K";

} // namespace headroom
