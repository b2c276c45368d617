#include "sim/profiles/profile_file.hpp"

#include "sim/profiles/toml_file.hpp"

#include <boost/algorithm/string/trim.hpp>

#include <algorithm>
#include <csignal>

namespace headroom::profiles {
namespace {

constexpr std::int64_t kFormat = 1;

class ProfileReader : public TomlReader {
 public:
  ProfileReader(const std::filesystem::path& path, const ModelTypes& models)
      : TomlReader(path, "profile"), models_(models) {}

  ProfileFile read() {
    return locating([&] { return read_root(root()); });
  }

 private:
  void check_format(const toml::table& root) {
    for (const auto& [key, value] : root)
      if (same_name(key.str(), "format") && as<std::int64_t>(value, "'format' to be a number").get() != kFormat)
        throw UserError(fmt::format("this release of headroom reads only profiles of format {}", kFormat));
  }

  ProfileFile read_root(const toml::table& root) {
    check_format(root);
    Words keys{"format", "title", "note", "aliases", "current", "extends", "knob_prefixes"};
    for (const ModelType* model : models_) keys.emplace_back(model->name);
    const TomlEntries table = entries(root, keys);

    ProfileFile file{.title = text(table, "title"),
                     .note = boost::trim_copy(text(table, "note")),
                     .aliases = texts(table, "aliases"),
                     .knob_prefixes = texts(table, "knob_prefixes")};
    if (table.contains("current")) file.current = as<bool>(*table.at("current"), "'current' to be true or false").get();
    file.extends = texts(table, "extends");
    file.extends_at = where();
    for (const ModelType* model : models_)
      if (const auto found = table.find(model->name); found != table.end())
        file.settings[model] = read_model(*model, *found->second);
    key_.clear();
    if (file.extends.empty() && file.settings.empty())
      throw UserError("the profile neither extends another nor gives a value");
    return file;
  }

  Settings read_model(const ModelType& model, const toml::node& node) {
    key_ = model.name;
    Words keys{"provenance", "evidence"};
    for (const Parameter& parameter : model.parameters) keys.emplace_back(parameter.name);
    const TomlEntries table = entries(node, keys);
    const Setting shared = with_provenance({}, table);

    Settings settings;
    for (const Parameter& parameter : model.parameters) {
      const auto found = table.find(parameter.name);
      if (found == table.end()) continue;
      key_ = fmt::format("{}.{}", model.name, parameter.name);
      Setting setting = read_setting(parameter, at(*found->second), shared);
      at(*found->second);
      if (setting.evidence.empty() && !std::holds_alternative<Unknown>(setting.value)) {
        if (setting.provenance != Provenance::User)
          throw UserError(fmt::format("a value of provenance '{}' needs its evidence", name_of(setting.provenance)));
        setting.evidence = where();
      }
      settings.by_name.emplace(parameter.name, std::move(setting));
    }
    return settings;
  }

  Setting with_provenance(Setting setting, const TomlEntries& table) {
    if (table.contains("provenance")) {
      setting.provenance = choose<Provenance>(text(table, "provenance"), "provenance");
      setting.evidence.clear();
    }
    if (table.contains("evidence")) setting.evidence = boost::trim_copy(text(table, "evidence"));
    return setting;
  }

  Setting read_setting(const Parameter& parameter, const toml::node& node, Setting setting) {
    if (!node.is_table()) {
      setting.value = read_value(parameter, node);
      return setting;
    }
    const bool is_reaction = parameter.type == Parameter::Type::Reaction;
    const TomlEntries table = entries(
        node, is_reaction ? Words{"effect", "class", "signal", "text", "except", "provenance", "evidence", "fixed_in"}
                          : Words{"value", "knob", "provenance", "evidence", "fixed_in"});
    if (!is_reaction && !table.contains("value")) throw UserError("'value' is missing");
    setting.value = is_reaction ? read_reactions(parameter, table) : read_value(parameter, *table.at("value"));
    setting.knob = text(table, "knob");
    setting.fixed_in = text(table, "fixed_in");
    return with_provenance(std::move(setting), table);
  }

  Value read_value(const Parameter& parameter, const toml::node& node) {
    at(node);
    if (const auto* text = node.as_string()) return parse_value(parameter, text->get());
    switch (parameter.type) {
      case Parameter::Type::Count:
      case Parameter::Type::Size:
        return parse_value(parameter, std::to_string(as<std::int64_t>(node, "a whole number or \"unlimited\"").get()));
      case Parameter::Type::Boolean: return as<bool>(node, "true or false").get();
      case Parameter::Type::Reaction: throw UserError("expected a table with an 'effect'");
      default: throw UserError("expected text in quotes");
    }
  }

  Value read_reactions(const Parameter& parameter, const TomlEntries& table) {
    const Reaction general = read_reaction(parameter, table);
    std::vector<Reaction> reactions;
    if (table.contains("except"))
      for (const toml::node& item : as<toml::array>(*table.at("except"), "'except' to be a list of tables")) {
        reactions.push_back(read_reaction(parameter, entries(item, {"calls", "effect", "class", "signal", "text"})));
        if (reactions.back().calls.empty()) throw UserError("an exception needs its 'calls'");
      }
    reactions.push_back(general);
    return reactions;
  }

  Reaction read_reaction(const Parameter& parameter, const TomlEntries& table) {
    if (!table.contains("effect")) throw UserError("'effect' is missing");
    Reaction reaction{.calls = texts(table, "calls"), .effect = choose<Effect>(text(table, "effect"), "effect")};
    reaction = checked(parameter, reaction);
    // Each part is checked as it comes, so that an error names the part's own line.
    if (table.contains("class")) reaction.error_class = text(table, "class");
    reaction = checked(parameter, reaction);
    if (table.contains("signal")) {
      const std::int64_t signal = as<std::int64_t>(*table.at("signal"), "'signal' to be a number").get();
      reaction.signal = static_cast<int>(std::clamp<std::int64_t>(signal, -1, NSIG));
    }
    reaction = checked(parameter, reaction);
    reaction.text = boost::trim_copy(text(table, "text"));
    return checked(parameter, reaction);
  }

  const ModelTypes& models_;
};

} // namespace

ProfileFile read_profile_file(const std::filesystem::path& path, const ModelTypes& models) {
  return ProfileReader(path, models).read();
}

} // namespace headroom::profiles
