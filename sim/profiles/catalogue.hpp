// From the words of a command line to profiles. Whatever is wrong with them is a UserError.
#pragma once

#include "sim/core/profile.hpp"

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace headroom::profiles {

struct Overrides {
  std::vector<std::string> settings{}; ///< Each MODEL.KEY=VALUE, from --set. They win over knobs.
  std::vector<std::string> knobs{};    ///< Each NAME=VALUE, from --env: for the profiles that have that knob.
};

class Catalogue {
 public:
  /// `directory` holds the shipped profiles. Plug-ins stay loaded, so profiles may outlive the catalogue.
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
  [[nodiscard]] std::string describe(const std::string& word, const Overrides& overrides = {}) const;
  /// The reference of all models and shipped profiles, as Markdown.
  [[nodiscard]] std::string reference() const;

  /// Built-in models and those of plug-ins, in their order.
  [[nodiscard]] const std::vector<const ModelType*>& models() const;

 private:
  struct Loader;
  std::unique_ptr<Loader> loader_;
};

} // namespace headroom::profiles
