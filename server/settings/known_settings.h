// The settings that exist, and the values that each can take.
#pragma once

#include <span>
#include <string_view>

#include "server/settings/setting_definition.h"

namespace freshet {

// In the order of SHOW ALL.
std::span<const SettingDefinition> KnownSettings();

// Ignores case. Null if there is none.
const SettingDefinition* FindSetting(std::string_view name);

}  // namespace freshet
