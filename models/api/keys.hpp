// Typed handles on a model's parameters, which are the keys of its table in a profile.
//
//   struct RouteKeys : param::KeyTable {
//     const param::CountKey cap{this, "cap", "routes", "The routes of one rank."};
//   };
//   RouteModel::RouteModel(const RouteKeys& keys, Context& context) : limit_(keys.cap.limit()) {}
//   HEADROOM_MODELS { return {param::model_type<RouteModel, RouteKeys>("routes", "A rank's table of routes.")}; }
//
// Constructing a key both lists it and looks up its setting, so a model cannot read a key that it does not declare.
#pragma once

#include "model.hpp"

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace headroom::param {

/// The base of a struct whose members are one model's keys, in the order that `headroom profiles` lists them.
class KeyTable {
 public:
  explicit KeyTable(const Settings& settings) : settings_(&settings) {}

  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }

 private:
  friend class AnyKey;

  const Setting& declare(Parameter parameter) {
    for (const Parameter& earlier : parameters_)
      if (earlier.name == parameter.name)
        throw std::logic_error("the parameter '" + std::string(parameter.name) + "' is declared twice");
    return (*settings_)[parameters_.emplace_back(std::move(parameter)).name];
  }

  const Settings* settings_; ///< Read only while the keys are constructed.
  std::vector<Parameter> parameters_;
};

/// What keys of all types have. A key owns its setting, so a model may keep a copy of it. Its texts must be literals.
class AnyKey {
 public:
  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] bool is_known() const { return !std::holds_alternative<Unknown>(setting_.value); }
  [[nodiscard]] Provenance provenance() const { return setting_.provenance; }
  [[nodiscard]] const std::string& evidence() const { return setting_.evidence; }
  [[nodiscard]] const std::string& knob() const { return setting_.knob; }
  [[nodiscard]] const std::string& fixed_in() const { return setting_.fixed_in; }

 protected:
  AnyKey(KeyTable* table, Parameter parameter)
      : name_(parameter.name), setting_(table->declare(std::move(parameter))) {}

  template <class T> [[nodiscard]] std::optional<T> get() const {
    const T* value = std::get_if<T>(&setting_.value);
    return value != nullptr ? std::optional<T>(*value) : std::nullopt;
  }

 private:
  std::string_view name_;
  Setting setting_;
};

/// The numbers that a profile may give. A key with a `most` is a cost rather than a limit, and cannot be unlimited.
struct KeyRange {
  std::int64_t least = 0;
  std::int64_t most = INT64_MAX;
};

/// A count or a size.
class NumberKey : public AnyKey {
 public:
  /// Empty where the key is unknown or unlimited.
  [[nodiscard]] std::optional<std::int64_t> number() const { return get<std::int64_t>(); }
  [[nodiscard]] std::int64_t number_or(std::int64_t otherwise) const { return number().value_or(otherwise); }
  /// For a size up to which a rule applies: INT64_MAX where the key is unlimited.
  [[nodiscard]] std::int64_t threshold_or(std::int64_t if_unknown) const {
    return is_known() ? number_or(INT64_MAX) : if_unknown;
  }
  [[nodiscard]] Limit limit() const {
    return {.value = number(),
            .known = is_known(),
            .provenance = provenance(),
            .evidence = evidence(),
            .knob = knob(),
            .fixed_in = fixed_in()};
  }

 protected:
  using AnyKey::AnyKey;
};

class CountKey : public NumberKey {
 public:
  CountKey(KeyTable* table, std::string_view name, std::string_view unit, std::string_view meaning, KeyRange range = {})
      : NumberKey(table, {name, Parameter::Type::Count, unit, meaning, range.least, range.most}) {}
};

/// Bytes, which a profile may write as "64 KiB".
class SizeKey : public NumberKey {
 public:
  SizeKey(KeyTable* table, std::string_view name, std::string_view meaning, KeyRange range = {})
      : NumberKey(table, {name, Parameter::Type::Size, "bytes", meaning, range.least, range.most}) {}
};

class BooleanKey : public AnyKey {
 public:
  BooleanKey(KeyTable* table, std::string_view name, std::string_view meaning)
      : AnyKey(table, {.name = name, .type = Parameter::Type::Boolean, .meaning = meaning}) {}

  /// An unknown key is neither true nor false.
  [[nodiscard]] bool is_true() const { return get<bool>() == true; }
  [[nodiscard]] bool is_false() const { return get<bool>() == false; }
};

/// One of a few words, each of which stands for an enumerator.
template <class Enum> class ChoiceKey : public AnyKey {
 public:
  using WordList = std::initializer_list<std::pair<std::string_view, Enum>>;

  ChoiceKey(KeyTable* table, std::string_view name, WordList words, std::string_view meaning)
      : AnyKey(table, declaration(name, words, meaning)) {
    for (const auto& [word, enumerator] : words)
      if (get<std::string>() == word) choice_ = enumerator;
  }

  /// Empty where the key is unknown.
  [[nodiscard]] std::optional<Enum> choice() const { return choice_; }
  [[nodiscard]] Enum choice_or(Enum if_unknown) const { return choice_.value_or(if_unknown); }

 private:
  static Parameter declaration(std::string_view name, WordList words, std::string_view meaning) {
    Parameter parameter{.name = name, .type = Parameter::Type::Choice, .meaning = meaning};
    for (const auto& word : words) parameter.words.push_back(word.first);
    return parameter;
  }

  std::optional<Enum> choice_;
};

class TextKey : public AnyKey {
 public:
  TextKey(KeyTable* table, std::string_view name, std::string_view meaning)
      : AnyKey(table, {.name = name, .type = Parameter::Type::Text, .meaning = meaning}) {}

  /// Empty where the key is unknown.
  [[nodiscard]] std::optional<std::string> text() const { return get<std::string>(); }
};

/// What the library does at a limit. `fields` are the {names} that its text may use: see `Decision::fields`.
class ReactionKey : public AnyKey {
 public:
  ReactionKey(KeyTable* table, std::string_view name, std::string_view meaning,
              std::initializer_list<std::string_view> fields = {})
      : AnyKey(table, {.name = name, .type = Parameter::Type::Reaction, .meaning = meaning, .words = fields}) {}

  /// For `Decision::reactions`. With none, the job aborts without a text.
  [[nodiscard]] std::vector<Reaction> reactions() const {
    return get<std::vector<Reaction>>().value_or(std::vector<Reaction>{});
  }
  [[nodiscard]] std::vector<Reaction> reactions_or(const std::vector<Reaction>& if_none) const {
    const std::vector<Reaction> given = reactions();
    return given.empty() ? if_none : given;
  }
};

/// Declares a model whose constructor takes `(const Keys&, Context&)`. The keys live only during that call.
template <class M, class Keys>
ModelType model_type(std::string_view name, std::string_view summary, int order = ModelType{}.order) {
  const Settings none;
  return {.name = name,
          .summary = summary,
          .order = order,
          .parameters = Keys{KeyTable(none)}.parameters(),
          .make = [](const Settings& settings, Context& context) -> std::unique_ptr<Model> {
            const Keys keys{KeyTable(settings)};
            return std::make_unique<M>(keys, context);
          }};
}

} // namespace headroom::param
