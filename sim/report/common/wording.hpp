// The phrases that all formats share.
#pragma once

#include "queries.hpp"
#include "sim/core/diagnosis/phrases.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headroom::report {

std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// Who has a supply of this scope, in prose: "rank", "node" or "NIC".
std::string_view scope_noun(Scope scope);

/// An amount without the unit, unless it is a size.
std::string figure(std::int64_t count, std::string_view unit);
/// An amount with its unit. A size is also given to the byte.
std::string exact_amount(std::int64_t count, std::string_view unit);
/// Rounded down to a few characters: "2045", "262k", "8.3M", "111MiB".
std::string brief_figure(std::int64_t count, std::string_view unit);
/// "2040 of 2045 ids", with "(fitted)" after a fitted limit.
std::string share(std::int64_t used, std::optional<std::int64_t> limit, std::string_view unit,
                  std::optional<Provenance> provenance);

/// "0-3, 8, 10-11", cut short if it is long.
std::string rank_list(const std::vector<Rank>& ranks);

/// "halo.c:88 in exchange()".
std::string place_and_function(const Frame& frame);
/// "through H5Fopen() in libhdf5.so", or nothing if the user's line calls MPI itself.
std::string library_path(const Site& site);
/// "called from main.c:141", or nothing.
std::string callers(const Site& site);

/// "in step 1,023", or "near" it.
std::string step_phrase(const Forecast& forecast);
/// "fails if rank 1 falls 262,217 messages behind"
std::string risk_phrase(const Finding& finding);
/// "rank 0's call 2046 of MPI_Comm_dup", or nothing for a finding without a call.
std::string which_call(const Finding& finding);
/// As the program would be typed in a shell.
std::string command_line(const std::vector<std::string>& command);
/// "./solver on 128 ranks (2 nodes)".
std::string job_line(const Report& report);

/// "4,096 ranks and 100,000 steps", or nothing without a forecast.
std::string target_of(const Report& report);
/// "./solver on 8 ranks, forecast to 4,096 ranks,", to go on with a verb.
std::string job_and_target(const Report& report);

/// Of the resource that is nearest to its limit, at the target of a forecast over ranks if there is one.
double fullest_share(const Verdict& verdict);
std::string fullest_line(const Verdict& verdict);

/// The resource, or "the whole program".
std::string unjudged_name(const Unjudged& unjudged);

/// What fails where, or what is fullest.
std::string verdict_line(const Verdict& verdict);

/// "fails from 2,049 ranks at io.c:88"
std::string ranks_phrase(const Finding& finding);

/// " (fitted)" or " (assumed)" for a limit that is no fact about the vendor, else nothing.
std::string provenance_mark(std::optional<Provenance> provenance);

} // namespace headroom::report
