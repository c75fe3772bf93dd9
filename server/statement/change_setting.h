// The one way in which a client changes a setting: SET, RESET, BEGIN's modes and set_config.
#pragma once

#include <optional>
#include <string_view>

#include "server/statement/session_state.h"
#include "server/transaction/services.h"
#include "server/transaction/transaction.h"

namespace freshet {

// As Settings::Set, with the checks that need more than the value.
void ChangeSetting(const Services& services, SessionState& session, Transaction& transaction,
                   std::string_view name, std::optional<std::string_view> value, bool local);

}  // namespace freshet
