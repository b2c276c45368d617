#include "codes.hpp"

#include <algorithm>
#include <array>

namespace headroom::report {
namespace {

using enum FindingKind;
constexpr std::optional<FindingKind> kAnyKind;

// The first row that fits a finding is its code. Never reuse or renumber one: suppression files name them.
constexpr auto kCodes = std::to_array<Code>({
    {"HR0001", "leak", "", Leak, "Use of a resource grows as the run goes on"},
    {"HR0002", "unfreed", "", Unfreed, "Objects are still alive at MPI_Finalize"},
    {"HR0102", "context-ids-fragmented", "context-ids", Fragmented, "No context id is free on all ranks at once"},
    {"HR0101", "context-ids-exhausted", "context-ids", kAnyKind, "Too many communicators, windows and files"},
    {"HR0201", "requests-exhausted", "requests", kAnyKind, "The pool of requests is empty"},
    {"HR0202", "datatypes-exhausted", "datatypes", kAnyKind, "The table of datatypes is full"},
    {"HR0203", "groups-exhausted", "groups", kAnyKind, "The table of groups is full"},
    {"HR0302", "eager-deadlock", "eager-buffers", Deadlock, "The program relies on the library to buffer a send"},
    {"HR0301", "eager-buffers-exhausted", "eager-buffers", kAnyKind, "Unexpected messages fill the receiver's store"},
    {"HR0303", "bsend-buffer-exhausted", "bsend-buffer", kAnyKind, "A buffered send does not fit the attached buffer"},
    {"HR0401", "shared-memory-exhausted", "shared-memory", kAnyKind, "A node's shared memory is full"},
    {"HR0501", "int32-overflow", "int32", kAnyKind, "A count, size or displacement does not fit in 32 bits"},
    {"HR0601", "node-memory-exhausted", "node-memory", kAnyKind, "A node runs out of memory"},
    {"HR0701", "tag-too-large", "tags", kAnyKind, "A tag is above the library's bound"},
    {"HR0801", "window-attach-exhausted", "window-attach", kAnyKind, "Too many regions on a dynamic window"},
    {"HR0402", "collective-slots-exhausted", "collective-slots", kAnyKind,
     "Too many communicators have run a collective"},
    {"HR0602", "memory-mappings-exhausted", "memory-mappings", kAnyKind, "A process has too many memory mappings"},
    {"HR0901", "file-descriptors-exhausted", "file-descriptors", kAnyKind, "Too many sockets and open files"},
    {"HR0003", "deadlock", "", Deadlock, "Ranks wait for each other, whatever the library"},
    {"HR0004", "limit-reached", "", kAnyKind, "Another resource ran out, such as a plug-in's"},
});

} // namespace

std::span<const Code> codes() { return kCodes; }

const Code& code_of(const Finding& finding) {
  return *std::ranges::find_if(kCodes, [&](const Code& code) {
    return (code.resource.empty() || code.resource == finding.resource) && (!code.kind || code.kind == finding.kind);
  });
}

} // namespace headroom::report
