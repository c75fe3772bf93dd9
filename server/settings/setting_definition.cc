#include "server/settings/setting_definition.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "sql/types/scalar_text.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

struct Unit {
  std::string_view name;
  int64_t size;
};
constexpr Unit kTimeUnits[] = {{"d", 86'400'000'000}, {"h", 3'600'000'000}, {"min", 60'000'000},
                               {"s", 1'000'000},      {"ms", 1000},         {"us", 1}};
constexpr Unit kMemoryUnits[] = {
    {"TB", int64_t{1} << 40}, {"GB", 1 << 30}, {"MB", 1 << 20}, {"kB", 1 << 10}, {"B", 1}};

// The units that a setting takes, from the largest, and the size of its own.
struct Scale {
  std::span<const Unit> units;
  int64_t own_size = 1;
};

const Unit* FindUnit(std::span<const Unit> units, std::string_view name) {
  const auto found = std::ranges::find(units, name, &Unit::name);
  return found == units.end() ? nullptr : &*found;
}

Scale ScaleOf(const IntegerSetting& type) {
  if (type.unit == "8kB") return {kMemoryUnits, 8 << 10};
  if (const Unit* unit = FindUnit(kMemoryUnits, type.unit)) return {kMemoryUnits, unit->size};
  if (const Unit* unit = FindUnit(kTimeUnits, type.unit)) return {kTimeUnits, unit->size};
  return {};
}

// Leaves what follows the number in `text`.
std::optional<double> TakeNumber(std::string_view& text) {
  text = TrimSpaces(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || std::isnan(number)) return std::nullopt;
  text = TrimSpaces(text.substr(static_cast<size_t>(stop - text.data())));
  return number;
}

std::optional<bool> ReadBool(std::string_view value) {
  try {
    return ParseBool(value);
  } catch (const SqlError&) {
    return std::nullopt;
  }
}

// Checks a value against the setting's type, and gives its canonical spelling.
struct Speller {
  std::string operator()(const BoolSetting& /*type*/) const {
    if (const std::optional<bool> is_on = ReadBool(value)) return *is_on ? "on" : "off";
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("parameter \"{}\" requires a Boolean value", setting.name));
  }

  std::string operator()(const IntegerSetting& type) const {
    const int32_t number = ParseIntegerSetting(setting, value);
    const Scale scale = ScaleOf(type);
    const int64_t amount = number * scale.own_size;
    for (const Unit& unit : scale.units) {
      if (amount > 0 && amount % unit.size == 0)
        return fmt::format("{}{}", amount / unit.size, unit.name);
    }
    return std::to_string(number);
  }

  std::string operator()(const RealSetting& type) const {
    std::string_view rest = value;
    const std::optional<double> number = TakeNumber(rest);
    if (!number || !rest.empty()) throw InvalidSettingValue(setting.name, value);
    if (*number < type.least || *number > type.most) {
      throw SqlError(
          SqlState::kInvalidParameterValue,
          fmt::format("{:g} is outside the valid range for parameter \"{}\" ({:g} .. {:g})",
                      *number, setting.name, type.least, type.most));
    }
    return fmt::format("{:g}", *number);
  }

  std::string operator()(const EnumSetting& type) const {
    const auto is_choice = [&](std::string_view word) {
      return std::ranges::count(type.choices, word) > 0;
    };
    std::string word = absl::AsciiStrToLower(std::string(value));
    if (is_choice(word)) return word;

    // PostgreSQL takes these too, without listing them.
    if (word == "debug" && is_choice("debug2")) return "debug2";
    if (word == "info" && is_choice("notice")) return word;
    if (const std::optional<bool> is_on = ReadBool(word); is_on && is_choice("on"))
      return *is_on ? "on" : "off";
    throw InvalidSettingValue(setting.name, value)
        .WithHint(fmt::format("Available values: {}.", fmt::join(type.choices, ", ")));
  }

  std::string operator()(const TextSetting& type) const {
    return type.check != nullptr ? type.check(setting.name, value) : std::string(value);
  }

  const SettingDefinition& setting;
  std::string_view value;
};

SqlError InvalidUnit(std::string_view name, std::string_view value, std::span<const Unit> units) {
  if (units.empty()) return InvalidSettingValue(name, value);
  std::string hint = "Valid units for this parameter are ";
  for (size_t i = units.size() - 1; i > 0; --i) hint += fmt::format("\"{}\", ", units[i].name);
  return InvalidSettingValue(name, value)
      .WithHint(fmt::format("{}and \"{}\".", hint, units.front().name));
}

}  // namespace

std::string CanonicalSettingValue(const SettingDefinition& setting, std::string_view value) {
  std::string spelled = std::visit(Speller{setting, value}, setting.type);
  if (!setting.supported.empty() && std::ranges::count(setting.supported, spelled) == 0) {
    throw UnsupportedSettingValue(setting.name, value,
                                  fmt::format("\"{}\"", fmt::join(setting.supported, "\", \"")));
  }
  return spelled;
}

int32_t ParseIntegerSetting(const SettingDefinition& setting, std::string_view value) {
  const auto& type = std::get<IntegerSetting>(setting.type);
  std::string_view unit_name = value;
  std::optional<double> number = TakeNumber(unit_name);
  if (!number) throw InvalidSettingValue(setting.name, value);
  if (!unit_name.empty()) {
    const Scale scale = ScaleOf(type);
    const Unit* unit = FindUnit(scale.units, unit_name);
    if (unit == nullptr) throw InvalidUnit(setting.name, value, scale.units);
    number = *number * static_cast<double>(unit->size) / static_cast<double>(scale.own_size);
  }
  const double rounded = std::rint(*number);
  if (rounded < INT32_MIN || rounded > INT32_MAX)
    throw InvalidSettingValue(setting.name, value).WithHint("Value exceeds integer range.");
  const auto integer = static_cast<int32_t>(rounded);
  if (integer < type.least || integer > type.most) {
    throw SqlError(
        SqlState::kInvalidParameterValue,
        fmt::format("{}{}{} is outside the valid range for parameter \"{}\" ({} .. {})", integer,
                    type.unit.empty() ? "" : " ", type.unit, setting.name, type.least, type.most));
  }
  return integer;
}

SqlError InvalidSettingValue(std::string_view name, std::string_view value) {
  return {SqlState::kInvalidParameterValue,
          fmt::format(R"(invalid value for parameter "{}": "{}")", name, value)};
}

SqlError UnsupportedSettingValue(std::string_view name, std::string_view value,
                                 std::string_view supported) {
  return SqlError(SqlState::kFeatureNotSupported,
                  fmt::format(R"(value "{}" for parameter "{}" is not supported)", value, name))
      .WithHint(fmt::format("Freshet supports {}.", supported));
}

}  // namespace freshet
