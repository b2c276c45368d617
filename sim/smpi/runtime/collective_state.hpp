// State that the members of one collective call share. All ranks live in one address space.
#pragma once

#include "sim/core/mpi/collectives.hpp"

#include <unordered_map>

namespace headroom::smpi {

/// Each member asks once, and all get the same object.
template <class Shared> std::shared_ptr<Shared> common_to(const std::shared_ptr<CollectiveOp>& gathering) {
  struct Entry {
    std::shared_ptr<Shared> shared = std::make_shared<Shared>();
    std::size_t takers = 0;
  };
  static std::unordered_map<std::shared_ptr<CollectiveOp>, Entry> entries;
  Entry& entry = entries[gathering];
  auto shared = entry.shared;
  if (++entry.takers == gathering->entries.size()) entries.erase(gathering);
  return shared;
}

} // namespace headroom::smpi
