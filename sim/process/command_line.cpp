#include "command_line.hpp"

#include "sim/core/support/user_error.hpp"

#include <fmt/core.h>

#include <wordexp.h>

namespace headroom::process {

Words split_command(const std::string& command) {
  wordexp_t expansion{};
  if (wordexp(command.c_str(), &expansion, WRDE_NOCMD) != 0)
    throw UserError(fmt::format("cannot split '{}' into words: no shell runs it, so quotes must be closed, and "
                                "| & ; < > ( ) {{ }} and ` must stand in single quotes",
                                command));
  Words words(expansion.we_wordv, expansion.we_wordv + expansion.we_wordc);
  wordfree(&expansion);
  if (words.empty()) throw UserError("the command is empty");
  return words;
}

} // namespace headroom::process
