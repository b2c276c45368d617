#include "json.hpp"

#include "json_text.hpp"
#include "sim/core/support/user_error.hpp"
#include "sim/report/common/codes.hpp"
#include "sim/report/common/fields.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace headroom {
namespace report {
namespace {

constexpr int kSchema = 1;

std::string on_one_line(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

bool holds_only_numbers(const Json& value) {
  return value.is_number() || (value.is_structured() && std::all_of(value.begin(), value.end(), holds_only_numbers));
}

void lay_out(const Json& value, const std::string& indent, std::string& text) {
  if (!value.is_structured() || holds_only_numbers(value)) {
    text += on_one_line(value);
    return;
  }
  const std::string inner = indent + "  ";
  text += value.is_object() ? '{' : '[';
  for (auto item = value.begin(); item != value.end(); ++item) {
    text += (item == value.begin() ? "\n" : ",\n") + inner;
    if (value.is_object()) text += on_one_line(item.key()) + ": ";
    lay_out(*item, inner, text);
  }
  text += '\n' + indent + (value.is_object() ? '}' : ']');
}

// The members that JSON adds to a value's own fields. They come first in the object.
template <class T> Json derived(const T& /*value*/) { return Json::object(); }
Json derived(const Report& /*report*/) { return {{"schema", kSchema}}; }

Json derived(const Finding& finding) {
  const FindingCode& code = code_of(finding);
  return {{"code", code.id}, {"name", code.name}};
}

Json derived(const Verdict& verdict) {
  Json names = Json::array();
  for (const Unjudged& unjudged : verdict.unjudged) names.push_back(unjudged.resource);
  return {{"profile", verdict.profile}, {"outcome", name_of(verdict.outcome)}, {"unjudged", names}};
}

template <class T> Json encode(const T& value) {
  if constexpr (Named<T>) {
    return name_of(value);
  } else if constexpr (kIsOptional<T>) {
    return value ? encode(*value) : Json();
  } else if constexpr (kIsVector<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(encode(item));
    return list;
  } else if constexpr (HasFields<T>) {
    Json object = derived(value);
    each_field(value, [&](const auto& field, const auto& member) {
      Json encoded = encode(member);
      if (field.always || !encoded.is_null()) object[std::string(field.name)] = std::move(encoded);
    });
    if constexpr (std::is_same_v<T, Finding>)
      if (value.resource.empty()) object["resource"] = nullptr;
    return object;
  } else {
    return value;
  }
}

template <class T> void decode(const Json& json, T& value) {
  if (json.is_null()) return;
  if constexpr (Named<T>) {
    const auto known = named<T>(json.get_ref<const std::string&>());
    if (!known) throw UserError("not a headroom report: unknown word " + on_one_line(json));
    value = *known;
  } else if constexpr (kIsOptional<T>) {
    decode(json, value.emplace());
  } else if constexpr (kIsVector<T>) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) decode(item, value.emplace_back());
  } else if constexpr (HasFields<T>) {
    const auto& object = json.get_ref<const Json::object_t&>();
    each_field(value, [&](const auto& field, auto& member) {
      if (const auto found = object.find(std::string(field.name)); found != object.end()) decode(found->second, member);
    });
  } else {
    json.get_to(value);
  }
}

template <class T> T parse(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    if (std::is_same_v<T, Report> && json.at("schema") != kSchema)
      throw UserError("not a headroom report of schema " + std::to_string(kSchema));
    T value;
    decode(json, value);
    return value;
  } catch (const Json::exception& error) {
    throw UserError(std::string("not a headroom report: ") + error.what());
  }
}

} // namespace

std::string laid_out(const Json& value) {
  std::string text;
  lay_out(value, "", text);
  return text + '\n';
}

} // namespace report

std::string render_json(const Report& report) { return report::laid_out(report::encode(report)); }
Report report_from_json(std::string_view json) { return report::parse<Report>(json); }

} // namespace headroom
