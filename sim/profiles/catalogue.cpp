#include "sim/profiles/catalogue.hpp"

#include "models/built_in.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/profiles/listing.hpp"
#include "sim/profiles/machines.hpp"
#include "sim/profiles/overrides.hpp"
#include "sim/profiles/plugins.hpp"
#include "sim/profiles/profile_loader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace headroom::profiles {
namespace {

namespace fs = std::filesystem;

ModelTypes all_models(const std::vector<fs::path>& plugins) {
  ModelTypes models;
  for (const ModelType& type : built_in_models()) models.push_back(&type);
  for (const fs::path& plugin : plugins)
    for (const ModelType* type : load_plugin(plugin)) {
      const auto same_named =
          std::ranges::find_if(models, [&](auto* other) { return same_name(other->name, type->name); });
      if (same_named == models.end())
        models.push_back(type);
      else if (*same_named != type)
        throw UserError(fmt::format("plug-in '{}': there is already a model named '{}'", plugin.string(), type->name));
    }
  std::ranges::sort(models, {}, [](const ModelType* type) { return std::tie(type->order, type->name); });
  return models;
}

} // namespace

struct Catalogue::Selector {
  fs::path directory;
  ModelTypes models;
  ProfileLoader loader{directory, models};

  [[nodiscard]] Machines machines() const { return {directory.parent_path() / "machines", models}; }

  fs::path profile_of(const MachineFile& machine) const {
    return follow(machine.profile, [&] { return loader.locate(machine.profile.word, machine.profile.folder); });
  }

  /// The machine's network and tables describe its own library. Its variables reach any library that has them.
  void install_on(const MachineFile& machine, const fs::path& path, CatalogueEntry& entry) {
    const bool is_its_own = identity_of(path) == identity_of(profile_of(machine));
    if (is_its_own && !machine.network.word.empty()) loader.move_to_network(entry, machine.network);
    if (is_its_own) lay_over(entry, machine.settings);
    apply(machine.knobs, entry, is_its_own);
  }

  std::vector<fs::path> paths_of(const std::vector<std::string>& words) {
    std::vector<fs::path> paths;
    const auto add_shipped = [&](bool current) {
      for (const fs::path& path : loader.shipped())
        if (loader.load(path).profile.current == current) paths.push_back(path);
    };
    if (words.empty()) {
      add_shipped(true);
      add_shipped(false);
    }
    for (const std::string& word : words)
      if (same_name(word, "current"))
        add_shipped(true);
      else
        paths.push_back(loader.locate(word, {}));
    return paths;
  }

  std::vector<CatalogueEntry> select(const std::vector<std::string>& words, const Overrides& overrides) {
    std::vector<const CatalogueEntry*> seen;
    std::vector<CatalogueEntry> entries;
    const std::vector<fs::path>& shipped = loader.shipped();
    const auto machine = overrides.machine.empty() ? std::nullopt : std::optional(machines().load(overrides.machine));
    for (const fs::path& path : machine&& words.empty() ? std::vector{profile_of(*machine)} : paths_of(words)) {
      const CatalogueEntry& entry = loader.load(path);
      if (std::ranges::find(seen, &entry) != seen.end()) continue;
      // A user's file must not pass for another profile of the same name.
      const auto has_name = [&](const fs::path& other) { return other.stem() == path.stem(); };
      const auto same_named = std::ranges::find_if(shipped, has_name);
      const bool taken = same_named != shipped.end() ? identity_of(*same_named) != identity_of(path)
                                                     : std::ranges::any_of(seen, [&](const CatalogueEntry* other) {
                                                         return other->profile.name == entry.profile.name;
                                                       });
      seen.push_back(&entry);
      entries.push_back(entry);
      if (taken) entries.back().profile.name = path.string();
      if (machine) install_on(*machine, path, entries.back());
    }
    apply(overrides, models, entries);
    return entries;
  }
};

Catalogue::Catalogue(const fs::path& directory, const std::vector<fs::path>& plugins)
    : selector_(new Selector{.directory = directory, .models = all_models(plugins)}) {}

Catalogue::~Catalogue() = default;

std::vector<Profile> Catalogue::select(const std::vector<std::string>& words, const Overrides& overrides) const {
  std::vector<Profile> profiles;
  for (CatalogueEntry& entry : selector_->select(words, overrides)) profiles.push_back(std::move(entry.profile));
  return profiles;
}

std::vector<std::string> Catalogue::names() const {
  std::vector<std::string> names{"current"};
  for (const CatalogueEntry& entry : selector_->select({}, {})) {
    names.push_back(entry.profile.name);
    names.insert(names.end(), entry.aliases.begin(), entry.aliases.end());
  }
  return names;
}

std::string Catalogue::list() const { return list_text(selector_->select({}, {})); }

std::string Catalogue::describe(const std::vector<std::string>& words, const Overrides& overrides) const {
  std::string text;
  for (const CatalogueEntry& entry : selector_->select(words, overrides))
    text += (text.empty() ? "" : "\n") + description_text(entry);
  return text;
}

std::string Catalogue::reference() const { return reference_text(selector_->models, selector_->select({}, {})); }

SiteMachine Catalogue::machine(const std::string& word) const {
  const MachineFile file = selector_->machines().load(word);
  return {file.name, file.shape()};
}

std::map<std::string, std::vector<std::string>> Catalogue::machines_by_profile() const {
  std::map<std::string, std::vector<std::string>> names;
  for (const MachineFile& machine : selector_->machines().shipped())
    names[machine.profile.word].push_back(machine.name);
  return names;
}

std::vector<std::string> Catalogue::machine_names() const {
  std::vector<std::string> names;
  for (const MachineFile& machine : selector_->machines().shipped()) {
    names.push_back(machine.name);
    names.insert(names.end(), machine.aliases.begin(), machine.aliases.end());
  }
  return names;
}

std::string Catalogue::list_machines() const { return list_text(selector_->machines().shipped()); }

std::string Catalogue::describe_machine(const std::string& word) const {
  return description_text(selector_->machines().load(word), selector_->select({}, {.machine = word}).front()) +
         "\n`headroom profiles --machine " + word + "` shows all values of its library and network.\n";
}

const ModelTypes& Catalogue::models() const { return selector_->models; }

} // namespace headroom::profiles
