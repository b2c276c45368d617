// Which version of the MPI standard brought a call, as far as calls raise events.
#pragma once

#include "models/api/call.hpp"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace headroom {

enum class MpiVersion : std::uint8_t { V2_1, V2_2, V3_0, V3_1, V4_0, V4_1 };

constexpr std::string_view name_of(MpiVersion version) {
  constexpr std::string_view kVersions[] = {"2.1", "2.2", "3.0", "3.1", "4.0", "4.1"};
  return kVersions[static_cast<unsigned>(version)];
}

/// Older calls count as 2.1.
inline MpiVersion version_of(const Call& call) {
  const auto starts_with_any = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return call.name.starts_with(start); });
  };
  const bool is_collective = call.action == Action::Collective;
  if (starts_with_any({"MPI_Request_get_status_", "MPI_Get_hw_resource_info"})) return MpiVersion::V4_1;
  if (call.has(Call::Trait::LargeCount) || call.has(Call::Trait::Partitioned) ||
      (is_collective && call.timing == Timing::Persistent) ||
      starts_with_any({"MPI_Isendrecv", "MPI_Comm_idup_with_info", "MPI_Info_create_env", "MPI_Session",
                       "MPI_Group_from_session", "MPI_Comm_create_from"}))
    return MpiVersion::V4_0;
  if (call.action == Action::FileAccess && call.returns_request() && call.has(Call::Trait::AllMembers))
    return MpiVersion::V3_1;
  if (((is_collective || call.action == Action::OneSided) && call.returns_request()) || call.kind == Kind::Message ||
      starts_with_any({"MPI_Neighbor", "MPI_Comm_idup", "MPI_Comm_dup_with_info", "MPI_Comm_create_group",
                       "MPI_Comm_split_type", "MPI_Comm_get_info", "MPI_Type_create_hindexed_block", "MPI_Win_allocate",
                       "MPI_Win_create_dynamic", "MPI_Win_attach", "MPI_Win_detach", "MPI_Win_flush",
                       "MPI_Win_lock_all", "MPI_Win_unlock_all", "MPI_Win_set_info", "MPI_Win_get_info",
                       "MPI_Get_accumulate", "MPI_Fetch_and_op", "MPI_Compare_and_swap"}))
    return MpiVersion::V3_0;
  return starts_with_any({"MPI_Dist_graph", "MPI_Reduce_scatter_block"}) ? MpiVersion::V2_2 : MpiVersion::V2_1;
}

} // namespace headroom
