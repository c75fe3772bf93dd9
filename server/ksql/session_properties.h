// ksqlDB's properties, which a session keeps among its other settings.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/settings/settings.h"
#include "sql/ksql/properties.h"

namespace freshet {

// Throws for a name that is unknown, or a value that is wrong or would not be honoured. No value
// is UNSET. The second does nothing more for a property that only tunes ksqlDB.
void CheckKsqlProperty(std::string_view name, const std::optional<std::string>& value);
void SetKsqlProperty(std::string_view name, const std::optional<std::string>& value,
                     Settings& settings);

KsqlProperties KsqlPropertiesOf(const Settings& settings);

// Those that have an effect, by name. The value of one that has no default may be empty.
std::vector<std::pair<std::string, std::string>> ListKsqlProperties(const Settings& settings);

}  // namespace freshet
