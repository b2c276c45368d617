// Gives the call stacks of all ranks their common numbers and their source lines.
#pragma once

#include "raw_log_file.hpp"
#include "traces/symbols.hpp"

namespace headroom::trace {

class SiteTable {
 public:
  explicit SiteTable(Contents& contents) : contents_(contents) {}

  SiteId add(const RawLog::Stack& stack, const RawLog& log);

 private:
  /// The file to take lines from. One that has been rebuilt since gets a name that no file has.
  const std::string& file_of(const RawLog::Module& module);

  Contents& contents_;
  std::map<std::string, SiteId> sites_;
  std::map<std::pair<std::string, std::string>, std::string> files_;
  std::map<std::string, Symbols> symbols_; ///< By program.
};

} // namespace headroom::trace
