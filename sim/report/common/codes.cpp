#include "codes.hpp"

#include "embedded.hpp"
#include "sim/core/support/invariant.hpp"

#include <algorithm>

namespace headroom::report {

std::span<const FindingCode> codes() {
  using enum FindingKind;
  constexpr std::optional<FindingKind> kAny;
  // A finding's code is the first row that fits, or else the last. Suppression files name codes: never renumber one.
  static const std::vector<FindingCode> all{
      {"HR0001", "leak", {}, Leak},
      {"HR0002", "unfreed", {}, Unfreed},
      {"HR0005", "risk", {}, Risk},
      {"HR0102", "context-ids-fragmented", {"context-ids"}, Fragmented},
      {"HR0101", "context-ids-exhausted", {"context-ids"}, kAny},
      {"HR0201", "requests-exhausted", {"requests", "send-requests", "peer-requests"}, kAny},
      {"HR0202", "datatypes-exhausted", {"datatypes", "datatype-depth"}, kAny},
      {"HR0203", "groups-exhausted", {"groups"}, kAny},
      {"HR0302", "eager-deadlock", {"eager-buffers"}, Deadlock},
      {"HR0301", "eager-buffers-exhausted", {"eager-buffers", "unexpected-messages"}, kAny},
      {"HR0303", "bsend-buffer-exhausted", {"bsend-buffer"}, kAny},
      {"HR0401", "shared-memory-exhausted", {"shared-memory"}, kAny},
      {"HR0402", "collective-segments-exhausted", {"collective-segments"}, kAny},
      {"HR0501", "int32-overflow", {"int32"}, kAny},
      {"HR0601", "node-memory-exhausted", {"node-memory"}, kAny},
      {"HR0602", "memory-mappings-exhausted", {"memory-mappings"}, kAny},
      {"HR0603",
       "registrations-exhausted",
       {"registrations", "locked-memory", "registered-memory", "registration-cache"},
       kAny},
      {"HR0701", "tag-too-large", {"tags"}, kAny},
      {"HR0801", "window-attach-exhausted", {"window-attach"}, kAny},
      {"HR0901", "file-descriptors-exhausted", {"file-descriptors"}, kAny},
      {"HR1001", "match-entries-exhausted", {"match-entries"}, kAny},
      {"HR1002", "flow-control-deadlock", {"send-credits", "receive-queue", "saved-messages"}, kAny},
      {"HR1003", "queue-pairs-exhausted", {"queue-pairs"}, kAny},
      {"HR0003", "deadlock", {}, Deadlock},
      {"HR0004", "limit-reached", {"operations", "info-objects", "error-handlers", "keyvals"}, kAny},
  };
  return all;
}

const FindingCode& code_of(const Finding& finding) {
  return *std::find_if(codes().begin(), codes().end() - 1, [&](const FindingCode& code) {
    return (code.resources.empty() || std::ranges::count(code.resources, finding.resource) > 0) &&
           (!code.kind || code.kind == finding.kind);
  });
}

std::string_view FindingCode::page() const { return embedded(std::string(name) + ".md"); }

std::string_view FindingCode::title() const {
  const std::size_t gap = page().find("\n\n");
  HEADROOM_INVARIANT(gap != std::string_view::npos, "every code has a page with a heading");
  const std::string_view rest = page().substr(gap + 2);
  return rest.substr(0, rest.find(".\n"));
}

std::string FindingCode::description() const {
  const std::string_view rest = page().substr(page().find("\n\n", page().find(title())) + 2);
  std::string text(rest.substr(0, rest.find("\n\n")));
  std::ranges::replace(text, '\n', ' ');
  return text;
}

} // namespace headroom::report
