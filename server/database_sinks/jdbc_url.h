// Reads the option jdbc.url. It may hold a password, so no error shows any part of it.
#pragma once

#include <string_view>

#include "server/connectors/options.h"

namespace freshet {

struct JdbcUrl {
  bool is_postgres = false;
  Options options;  // As the connectors 'postgres' and 'mysql' spell them.
};

JdbcUrl ParseJdbcUrl(std::string_view url);

}  // namespace freshet
