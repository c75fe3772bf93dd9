// What a setting is: its type, the values that it takes, and how they are spelled.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sql/types/sql_error.h"

namespace freshet {

struct BoolSetting {};

struct IntegerSetting {
  int32_t least = 0;
  int32_t most = INT32_MAX;
  std::string_view unit;  // Of a number that is given without one: "ms", "kB", "8kB" or none.
};

struct RealSetting {
  double least = 0;
  double most = 0;
};

struct EnumSetting {
  std::vector<std::string_view> choices;
};

struct TextSetting {
  // Gives a value's canonical spelling, or throws. Null if any text will do.
  std::string (*check)(std::string_view name, std::string_view value) = nullptr;
};

using SettingType =
    std::variant<BoolSetting, IntegerSetting, RealSetting, EnumSetting, TextSetting>;

struct SettingDefinition {
  // As in pg_settings. Clients can change only the first.
  enum class Context : uint8_t { kUser, kPostmaster, kInternal };

  std::string_view name;           // As SHOW spells it.
  std::string_view default_value;  // Likewise.
  SettingType type;
  std::string_view description;

  // The values that Freshet honours, if not all that PostgreSQL takes.
  std::vector<std::string_view> supported;

  std::string_view category;
  Context context = Context::kUser;
  bool reported = false;  // Whether clients are told of it with ParameterStatus.
  bool is_list = false;   // Whether SET takes several values.
};

// The value as SHOW spells it. Throws 22023 if it is wrong, and 0A000 if it would not be honoured.
std::string CanonicalSettingValue(const SettingDefinition& setting, std::string_view value);

// Reads a value of an integer setting, such as "1500", "30s" or "64 MB", in the setting's unit.
int32_t ParseIntegerSetting(const SettingDefinition& setting, std::string_view value);

SqlError InvalidSettingValue(std::string_view name, std::string_view value);
SqlError UnsupportedSettingValue(std::string_view name, std::string_view value,
                                 std::string_view supported);

}  // namespace freshet
