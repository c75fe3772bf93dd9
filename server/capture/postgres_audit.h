// Notices that a PostgreSQL table's rows may have changed with nothing in the log: a partition was
// truncated, dropped, detached or attached, ALTER COLUMN rewrote the values, an enum's label was
// renamed, or the table was out of the publication for a while.
//
// A table's note lists facts that each of these would end. One that is missing at the next audit,
// or a new partition that is not empty, has the table copied again.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "server/capture/postgres_table.h"
#include "server/connectors/changes.h"

namespace freshet {

// For the first audit to start from. Due before the table's snapshot is opened.
void StoreFirstPostgresNote(Relation& table, const PostgresTable& upstream);

// `logged_parts` are the partitions for which the log has given rows since `note` was made.
TableNote NextPostgresNote(const Relation& table, const std::string& note,
                           const std::set<uint32_t>& logged_parts, const PostgresTable& upstream,
                           pg::Client& client);

}  // namespace freshet
