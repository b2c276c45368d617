// From the words of a command line to profiles. Whatever is wrong with them is a UserError.
#pragma once

#include "sim/core/node_shape.hpp"
#include "sim/core/profile.hpp"

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace headroom::profiles {

struct Overrides {
  std::vector<std::string> settings{}; ///< Each MODEL.KEY=VALUE, from --set. They win over knobs.
  std::vector<std::string> knobs{};    ///< Each NAME=VALUE, from --env: for the profiles that have that knob.
  /// From --machine. Its settings come before the others, and its profile is the default.
  std::string machine{};
};

struct SiteMachine {
  std::string name;
  NodeShape node;
};

class Catalogue {
 public:
  /// `directory` holds the shipped profiles, and its sibling `machines` the machines. Plug-ins stay loaded, so profiles
  /// may outlive the catalogue.
  explicit Catalogue(const std::filesystem::path& directory, const std::vector<std::filesystem::path>& plugins = {});
  ~Catalogue();
  Catalogue(const Catalogue&) = delete;
  Catalogue& operator=(const Catalogue&) = delete;

  /// A word is a shipped profile in any letter case, a family, "current" or a file. No word at all means
  /// every shipped profile, current ones first. A profile that is named twice comes once.
  [[nodiscard]] std::vector<Profile> select(const std::vector<std::string>& words,
                                            const Overrides& overrides = {}) const;

  /// The shipped profiles, the families and "current".
  [[nodiscard]] std::vector<std::string> names() const;

  /// The text of `headroom profiles`: one line for each profile, starting with its name.
  [[nodiscard]] std::string list() const;
  /// The text of `headroom profiles WORD`: each value with its provenance, and what is unknown.
  [[nodiscard]] std::string describe(const std::vector<std::string>& words, const Overrides& overrides = {}) const;
  /// The reference of all models and shipped profiles, as Markdown.
  [[nodiscard]] std::string reference() const;

  [[nodiscard]] SiteMachine machine(const std::string& word) const;
  /// The names of the shipped machines, by the profile of their library.
  [[nodiscard]] std::map<std::string, std::vector<std::string>> machines_by_profile() const;
  /// The shipped machines, and the bare names of those with partitions.
  [[nodiscard]] std::vector<std::string> machine_names() const;
  /// The texts of `headroom machines` and `headroom machines WORD`.
  [[nodiscard]] std::string list_machines() const;
  [[nodiscard]] std::string describe_machine(const std::string& word) const;

  /// Built-in models and those of plug-ins, in their order.
  [[nodiscard]] const std::vector<const ModelType*>& models() const;

 private:
  struct Selector;
  std::unique_ptr<Selector> selector_;
};

} // namespace headroom::profiles
