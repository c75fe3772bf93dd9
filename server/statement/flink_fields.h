// The columns that Flink's own statements return, which a client may ask for before they run.
#pragma once

#include <optional>
#include <vector>

#include "sql/binder/bound_statement.h"
#include "wire/postgres/backend_writer.h"

namespace freshet {

std::optional<std::vector<pg::Field>> FlinkFields(const BoundFlink& flink);  // None without rows.

}  // namespace freshet
