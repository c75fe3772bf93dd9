// The settings that exist, and the values that each can take.
#pragma once

#include <chrono>
#include <span>
#include <string>
#include <string_view>

namespace freshet {

struct SettingDefinition {
  std::string_view name;  // As SHOW spells it.
  std::string default_value;

  // Gives a value's canonical spelling, or throws. Null for a setting that cannot be changed.
  std::string (*check)(std::string_view name, std::string_view value);

  std::string_view description;
  bool reported = false;  // Whether clients are told of it with ParameterStatus.
  bool is_list = false;   // Whether SET takes several values.
};

// In the order of SHOW ALL.
std::span<const SettingDefinition> KnownSettings();

// Ignores case. Null if there is none.
const SettingDefinition* FindSetting(std::string_view name);

// Reads a value such as "1500", "30s" or "2 min".
std::chrono::milliseconds ParseDurationSetting(std::string_view name, std::string_view value);

}  // namespace freshet
