#include "sim/profiles/catalogue.hpp"

#include "models/built_in.hpp"
#include "sim/core/support/spelling.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/profiles/listing.hpp"
#include "sim/profiles/overrides.hpp"
#include "sim/profiles/plugins.hpp"
#include "sim/profiles/profile_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <tuple>

namespace headroom::profiles {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kDeepestExtension = 32;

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

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored) && !fs::is_directory(path, ignored);
}

fs::path identity_of(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::canonical(path, error);
  return error ? path : real; // A pipe has no real path.
}

void lay_over(Settings& below, const Settings& above) {
  for (const auto& [key, setting] : above.by_name) {
    Setting& target = below.by_name[key];
    std::string knob = setting.knob.empty() ? target.knob : setting.knob;
    target = setting;
    target.knob = knob == "none" ? "" : std::move(knob);
  }
}

} // namespace

/// Reads each profile file once, and lays it over those that it extends.
struct Catalogue::Loader {
  fs::path directory;
  ModelTypes models;
  std::vector<fs::path> shipped{};
  std::map<fs::path, CatalogueEntry> loaded{};

  const CatalogueEntry& load(const fs::path& path, std::vector<fs::path> chain = {}) {
    const fs::path identity = identity_of(path);
    if (const auto found = loaded.find(identity); found != loaded.end()) return found->second;
    const ProfileFile file = read_profile_file(path, models);
    const std::string name = path.stem().string();
    CatalogueEntry entry{
        .profile = {.name = name, .title = file.title.empty() ? name : file.title, .current = file.current},
        .note = file.note,
        .aliases = file.aliases,
        .knob_prefixes = file.knob_prefixes};
    for (const ModelType* model : models) entry.profile.models.push_back({.type = model});

    chain.push_back(identity);
    for (const std::string& word : file.extends) {
      const CatalogueEntry& base = load(base_of(word, path, file, chain), chain);
      for (std::size_t i = 0; i < models.size(); ++i)
        lay_over(entry.profile.models[i].settings, base.profile.models[i].settings);
      if (file.knob_prefixes.empty() && !base.knob_prefixes.empty()) entry.knob_prefixes = base.knob_prefixes;
    }
    for (Profile::Choice& choice : entry.profile.models)
      if (file.settings.contains(choice.type)) lay_over(choice.settings, file.settings.at(choice.type));
    return loaded.emplace(identity, std::move(entry)).first->second;
  }

  fs::path base_of(const std::string& word, const fs::path& from, const ProfileFile& file,
                   const std::vector<fs::path>& chain) {
    try {
      fs::path base =
          is_file(directory / (word + ".toml")) ? directory / (word + ".toml") : locate(word, from.parent_path());
      if (std::ranges::find(chain, identity_of(base)) != chain.end()) {
        std::string names;
        for (const fs::path& link : chain) names += link.filename().string() + " -> ";
        throw UserError("a cycle of profiles: " + names + base.filename().string());
      }
      if (chain.size() >= kDeepestExtension)
        throw UserError(fmt::format("profiles may extend each other {} deep at most", kDeepestExtension));
      return base;
    } catch (const UserError& error) {
      throw UserError(fmt::format("{}: extends: {}", file.extends_at, error.what()));
    }
  }

  /// A shipped profile, a family, or a file as seen from `folder`.
  fs::path locate(const std::string& word, const fs::path& folder) {
    std::vector<std::string> names;
    for (const fs::path& path : shipped) {
      if (same_name(word, path.stem().string())) return path;
      names.push_back(path.stem().string());
    }
    const bool names_a_file = word.find('/') != std::string::npos || lowered(word).ends_with(".toml");
    if (!names_a_file)
      for (const fs::path& path : shipped)
        for (const std::string& alias : read_profile_file(path, models).aliases) {
          if (same_name(word, alias)) return path;
          names.push_back(alias);
        }
    if (is_file(folder / word)) return folder / word;
    if (names_a_file) throw UserError(fmt::format("there is no profile file '{}'", (folder / word).string()));
    names.emplace_back("current");
    const std::string help = did_you_mean(word, names);
    throw UserError(
        fmt::format("unknown profile '{}'{}", word, help.empty() ? "; `headroom profiles` lists them" : help));
  }

  std::vector<fs::path> paths_of(const std::vector<std::string>& words) {
    std::vector<fs::path> paths;
    const auto add_shipped = [&](bool current) {
      for (const fs::path& path : shipped)
        if (load(path).profile.current == current) paths.push_back(path);
    };
    if (words.empty()) {
      add_shipped(true);
      add_shipped(false);
    }
    for (const std::string& word : words)
      if (same_name(word, "current"))
        add_shipped(true);
      else
        paths.push_back(locate(word, {}));
    return paths;
  }

  std::vector<CatalogueEntry> select(const std::vector<std::string>& words, const Overrides& overrides) {
    std::vector<const CatalogueEntry*> seen;
    std::vector<CatalogueEntry> entries;
    for (const fs::path& path : paths_of(words)) {
      const CatalogueEntry& entry = load(path);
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
    }
    apply(overrides, models, entries);
    return entries;
  }
};

Catalogue::Catalogue(const fs::path& directory, const std::vector<fs::path>& plugins)
    : loader_(std::make_unique<Loader>(Loader{.directory = directory, .models = all_models(plugins)})) {
  std::error_code error;
  for (const auto& item : fs::directory_iterator(directory, error))
    if (item.path().extension() == ".toml") loader_->shipped.push_back(item.path());
  if (error) throw UserError(fmt::format("cannot read the profiles in '{}': {}", directory.string(), error.message()));
  std::ranges::sort(loader_->shipped, [](const fs::path& a, const fs::path& b) {
    return strverscmp(a.stem().c_str(), b.stem().c_str()) < 0;
  });
}

Catalogue::~Catalogue() = default;

std::vector<Profile> Catalogue::select(const std::vector<std::string>& words, const Overrides& overrides) const {
  std::vector<Profile> profiles;
  for (CatalogueEntry& entry : loader_->select(words, overrides)) profiles.push_back(std::move(entry.profile));
  return profiles;
}

std::vector<std::string> Catalogue::names() const {
  std::vector<std::string> names{"current"};
  for (const CatalogueEntry& entry : loader_->select({}, {})) {
    names.push_back(entry.profile.name);
    names.insert(names.end(), entry.aliases.begin(), entry.aliases.end());
  }
  return names;
}

std::string Catalogue::list() const { return list_text(loader_->select({}, {})); }

std::string Catalogue::describe(const std::string& word, const Overrides& overrides) const {
  std::string text;
  for (const CatalogueEntry& entry : loader_->select({word}, overrides))
    text += (text.empty() ? "" : "\n") + description_text(entry);
  return text;
}

std::string Catalogue::reference() const { return reference_text(loader_->models, loader_->select({}, {})); }

const ModelTypes& Catalogue::models() const { return loader_->models; }

} // namespace headroom::profiles
