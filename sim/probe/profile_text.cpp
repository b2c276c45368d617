#include "profile_text.hpp"

#include "nearest.hpp"
#include "reactions.hpp"
#include "sim/report/common/printable.hpp"

#include <boost/algorithm/string/erase.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <set>
#include <sstream>

namespace headroom::probe {
namespace {

constexpr std::size_t kLongestTitle = 60;

/// The start of the version's first line, before its package and build details.
std::string title_of(const std::string& version) {
  const Words lines = lines_of(version.substr(0, std::min(kLongestTitle, version.find(','))));
  std::string title = lines.empty() ? "An MPI library" : lines.front();
  boost::erase_first(title, "Version:");
  title.erase(std::unique(title.begin(), title.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
              title.end());
  return title + ", probed";
}

std::set<std::string> knobs_in_force(const Profile& base) {
  std::set<std::string> knobs;
  for (const Profile::Choice& choice : base.models)
    for (const auto& [key, setting] : choice.settings.by_name)
      if (const char* value = std::getenv(setting.knob.c_str())) knobs.insert(setting.knob + "=" + value);
  return knobs;
}

std::string note_of(const Measurements& measured, const Profile& base, const ProbeSetup& setup) {
  std::string note =
      fmt::format("Probed on 2 ranks of {}, with '{}' and '{}'.", measured.one_node ? "one node" : "two nodes",
                  fmt::join(setup.compiler, " "), fmt::join(setup.launcher, " "));
  if (const auto knobs = knobs_in_force(base); !knobs.empty())
    note += fmt::format(" The environment had {}.", fmt::join(knobs, ", "));
  if (!measured.missed.empty())
    note += fmt::format(" The probe could not measure {}.", fmt::join(measured.missed, ", "));
  note += base.name.empty() ? " No shipped profile is of this family, so all else is unknown."
                            : fmt::format(" All else is taken from {}.", base.name);
  return report::printable(note);
}

toml::table table_of(const Reaction& reaction) {
  toml::table table{{"effect", name_of(reaction.effect)}};
  if (!reaction.error_class.empty()) table.insert("class", reaction.error_class);
  if (reaction.signal != 0) table.insert("signal", reaction.signal);
  if (!reaction.text.empty()) table.insert("text", reaction.text);
  toml::array calls;
  calls.insert(calls.end(), reaction.calls.begin(), reaction.calls.end());
  if (!calls.empty()) table.insert("calls", calls);
  return table;
}

class ProfileWriter {
 public:
  ProfileWriter(toml::table& root, const Profile& base) : root_(root), base_(base) {}

  void add(const Measurement& one) {
    if (const auto* reactions = std::get_if<std::vector<Reaction>>(&one.value)) return add(one, reactions->front());
    const std::int64_t number = std::get<std::int64_t>(one.value);
    if (one.at_least_key.empty()) return add_limit(one, number);
    put(one.model, one.at_least_key, number, one.evidence);
    // A higher figure of the base stands: the probe has not contradicted it.
    if (inherited(one.model, one.key).value_or(0) <= number) forget(one.model, one.key);
  }

  /// Inherited values that would overrule a measured one.
  void drop_contradictions(const Measurements& measured) {
    if (const Measurement* bound = measured.find("tags", "bound"))
      if (!measured.one_node || bound->value != setting_of(base_, "tags", "bound").value)
        forget("tags", "network_bits");
    if (const Measurement* eager = measured.find("eager", "local_limit"))
      if (inherited("eager", "local_ceiling") < std::get<std::int64_t>(eager->value)) forget("eager", "local_ceiling");
    if (measured.find("bsend", "slack") != nullptr) forget("bsend", "bypass");
  }

 private:
  toml::table& table_for(const std::string& model) {
    return *root_.emplace<toml::table>(model).first->second.as_table();
  }

  [[nodiscard]] std::optional<std::int64_t> inherited(const std::string& model, const std::string& key) const {
    const auto* number = std::get_if<std::int64_t>(&setting_of(base_, model, key).value);
    return number != nullptr ? std::optional(*number) : std::nullopt;
  }

  void put(const std::string& model, const std::string& key, std::int64_t value, const std::string& evidence,
           Provenance provenance = Provenance::Measured) {
    toml::table setting{{"value", value}, {"provenance", name_of(provenance)}, {"evidence", evidence}};
    setting.is_inline(true);
    table_for(model).insert(key, std::move(setting));
  }

  void forget(const std::string& model, const std::string& key) {
    if (!std::holds_alternative<Unknown>(setting_of(base_, model, key).value)) table_for(model).insert(key, "unknown");
  }

  /// A profile's limit includes the library's own share. Both are written, so that their difference is what was
  /// measured.
  void add_limit(const Measurement& one, std::int64_t usable) {
    const std::int64_t offset = one.offset.value_or(inherited(one.model, one.offset_key).value_or(0));
    if (one.offset) {
      put(one.model, one.offset_key, offset, fmt::format("the library's message names {}", usable + offset));
    } else if (offset != 0) {
      const Setting& share = setting_of(base_, one.model, one.offset_key);
      put(one.model, one.offset_key, offset, fmt::format("as in {}: {}", base_.name, share.evidence), share.provenance);
    }
    put(one.model, one.key, usable + offset,
        offset == 0 ? one.evidence : fmt::format("{}; `{}` is added", one.evidence, one.offset_key));
  }

  /// A reaction replaces the inherited one whole, so what the base knows of other calls is repeated.
  void add(const Measurement& one, const Reaction& reaction) {
    toml::array exceptions;
    if (const auto* known = std::get_if<std::vector<Reaction>>(&setting_of(base_, one.model, one.key).value))
      for (const Reaction& other : *known)
        if (!other.calls.empty()) exceptions.push_back(table_of(other));
    toml::table table = table_of(reaction);
    table.insert("provenance", name_of(Provenance::Measured));
    table.insert("evidence", one.evidence + (exceptions.empty() ? "" : "; the exceptions are those of " + base_.name));
    if (!exceptions.empty()) table.insert("except", std::move(exceptions));
    table_for(one.model).insert(one.key, std::move(table));
  }

  toml::table& root_;
  const Profile& base_;
};

} // namespace

std::string profile_text(const Measurements& measured, const Profile* base, const ProbeSetup& setup) {
  const Profile none{};
  const Profile& below = base != nullptr ? *base : none;
  toml::table root{{"format", 1}, {"title", title_of(measured.version)}, {"note", note_of(measured, below, setup)}};
  if (base != nullptr) root.insert("extends", base->name);
  ProfileWriter writer(root, below);
  for (const Measurement& one : measured.values) writer.add(one);
  writer.drop_contradictions(measured);
  std::ostringstream text;
  text << toml::toml_formatter(root, toml::format_flags::allow_multi_line_strings) << '\n';
  return text.str();
}

} // namespace headroom::probe
