// The fields of a report's values, under their names in JSON. Whatever walks a whole report reads this list.
#pragma once

#include "sim/core/verdict.hpp"

#include <string_view>
#include <tuple>
#include <type_traits>

namespace headroom::report {

template <class Member> struct JsonField {
  std::string_view name;
  Member member;
  bool always = false; ///< An empty optional is written as null rather than left out.
};
template <class Member> JsonField(const char*, Member) -> JsonField<Member>;
template <class Member> JsonField(const char*, Member, bool) -> JsonField<Member>;

#define FIELD(member)                                                                                                  \
  JsonField { #member, &T::member }
#define NULLABLE(member)                                                                                               \
  JsonField { #member, &T::member, true }
#define DESCRIBE(Type, ...)                                                                                            \
  constexpr auto fields_of(std::type_identity<Type>) {                                                                 \
    using T = Type;                                                                                                    \
    return std::tuple(__VA_ARGS__);                                                                                    \
  }

DESCRIBE(Frame, FIELD(file), FIELD(line), FIELD(function), FIELD(path), FIELD(object), FIELD(offset), FIELD(in_library))
DESCRIBE(Site, FIELD(file), FIELD(line), FIELD(function), FIELD(path), FIELD(object), FIELD(offset), FIELD(in_library),
         FIELD(source), FIELD(stack))
DESCRIBE(Pin, FIELD(call), FIELD(count), FIELD(site))
DESCRIBE(Holder, FIELD(call), FIELD(count), FIELD(site), FIELD(role), FIELD(returned), FIELD(pinned_by))
DESCRIBE(Reason, FIELD(cause), FIELD(evidence))
DESCRIBE(Remedy, FIELD(type), FIELD(text), FIELD(site), FIELD(peak_after), FIELD(variable), FIELD(value),
         FIELD(release))
DESCRIBE(Forecast, FIELD(call), FIELD(call_index), FIELD(rank), FIELD(site), FIELD(exact), FIELD(calls), FIELD(times),
         FIELD(step), FIELD(exact_step), FIELD(ranks))
DESCRIBE(Lateness, FIELD(rank), FIELD(lead), FIELD(messages), FIELD(is_bounded), FIELD(fatal), FIELD(times),
         FIELD(command))
DESCRIBE(Wait, FIELD(rank), FIELD(call), FIELD(site), FIELD(waits_for), FIELD(reason), FIELD(ranks_here))
DESCRIBE(Bitmap, FIELD(rank), FIELD(slots))
DESCRIBE(Finding, FIELD(severity), FIELD(kind), FIELD(resource), FIELD(unit), FIELD(scope), FIELD(summary), FIELD(rank),
         FIELD(ranks), FIELD(owner), FIELD(call), FIELD(call_index), FIELD(site), FIELD(touch_site), NULLABLE(limit),
         FIELD(in_use), FIELD(requested), NULLABLE(provenance), FIELD(evidence), FIELD(certainty), FIELD(true_value),
         FIELD(wrapped_value), FIELD(holders), FIELD(cause), FIELD(ruled_out), FIELD(remedies), FIELD(forecast),
         FIELD(at_target), FIELD(undecided_rounds), FIELD(built_in_request_bytes), FIELD(late), FIELD(waits),
         FIELD(bitmaps), FIELD(effect), FIELD(error_class), FIELD(signal), FIELD(vendor_message), FIELD(notes))
DESCRIBE(Ending, FIELD(type), FIELD(message), FIELD(rank), FIELD(call), FIELD(site), FIELD(status))
DESCRIBE(Sample, FIELD(calls), FIELD(in_use))
DESCRIBE(ResourceUse, FIELD(resource), FIELD(unit), FIELD(scope), FIELD(known), NULLABLE(limit), NULLABLE(provenance),
         FIELD(peak), FIELD(peaks), FIELD(history), FIELD(at_least), FIELD(peaks_by_steps))
DESCRIBE(Unjudged, FIELD(resource), FIELD(why))
DESCRIBE(Assumption, FIELD(resource), NULLABLE(limit), FIELD(evidence))
DESCRIBE(Growth, FIELD(resource), FIELD(unit), FIELD(law), FIELD(good_fit), FIELD(peaks), FIELD(predicted),
         FIELD(range), FIELD(provenance), NULLABLE(limit), NULLABLE(fails_from))
DESCRIBE(Scaling, FIELD(target_ranks), FIELD(measured_ranks), FIELD(resources))
DESCRIBE(Launch, FIELD(command), FIELD(ranks), FIELD(nodes))
DESCRIBE(Verdict, FIELD(profile), FIELD(launch), FIELD(title), FIELD(current), FIELD(machines), FIELD(outcome),
         FIELD(ending), JsonField{"unjudged_reasons", &T::unjudged}, FIELD(assumed), FIELD(could_differ),
         FIELD(confirmed), FIELD(suppressed), FIELD(timings), FIELD(findings), FIELD(resources), FIELD(scaling))
DESCRIBE(Report, FIELD(mode), FIELD(command), FIELD(ranks), FIELD(nodes), FIELD(machine), FIELD(simulated_seconds),
         FIELD(folded), FIELD(target_steps), FIELD(tried_steps), FIELD(notes), FIELD(unused_suppressions),
         FIELD(launches), FIELD(unwritten_trace), FIELD(is_of_all_profiles), FIELD(verdicts))

#undef DESCRIBE
#undef NULLABLE
#undef FIELD

template <class T>
concept HasFields = requires {
  fields_of(std::type_identity<std::remove_const_t<T>>{});
};

/// Calls `visit(field, value)` for each field of `record`.
template <HasFields T, class Visit> void each_field(T& record, const Visit& visit) {
  std::apply([&](const auto&... field) { (visit(field, record.*field.member), ...); },
             fields_of(std::type_identity<std::remove_const_t<T>>{}));
}

template <class T> inline constexpr bool kIsOptional = false;
template <class T> inline constexpr bool kIsOptional<std::optional<T>> = true;
template <class T> inline constexpr bool kIsVector = false;
template <class T> inline constexpr bool kIsVector<std::vector<T>> = true;

} // namespace headroom::report
