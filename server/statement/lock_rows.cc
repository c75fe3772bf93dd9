#include "server/statement/lock_rows.h"

#include <fmt/core.h>

#include <array>
#include <map>
#include <string_view>
#include <vector>

#include "server/transaction/lock_table.h"

namespace freshet {
namespace {

std::string_view ModeName(LockMode mode) {
  constexpr std::array<std::string_view, 8> kNames = {
      "AccessShareLock", "RowShareLock",          "RowExclusiveLock", "ShareUpdateExclusiveLock",
      "ShareLock",       "ShareRowExclusiveLock", "ExclusiveLock",    "AccessExclusiveLock"};
  return kNames[static_cast<size_t>(mode)];
}

void SetAdvisoryKey(SystemRows& rows, const AdvisoryKey& key) {
  const auto bits = static_cast<uint64_t>(key.number);
  rows.Set("locktype", "advisory")
      .Set("database", key.database)
      .Set("classid", static_cast<uint32_t>(bits >> 32))
      .Set("objid", static_cast<uint32_t>(bits))
      .Set("objsubid", key.is_pair ? 2 : 1);
}

}  // namespace

// The lock table keeps only digests, so it is asked about that of each relation.
void AddLockRows(SystemRows& rows, const StatementContext& context) {
  std::map<LockId, RelationPtr> relations;
  std::vector<LockId> locks;
  for (const auto& [id, relation] : context.view.catalog->relations()) {
    if (relation->schema.empty()) continue;  // A schema, a role or a database.
    locks.push_back(TableLock(id));
    relations.emplace(locks.back(), relation);
  }

  for (const LockReport& report : context.services.locks.Report(locks)) {
    rows.Add();
    LockMode mode = report.mode;
    if (report.advisory) {
      SetAdvisoryKey(rows, *report.advisory);
    } else if (const auto found = relations.find(report.lock); found != relations.end()) {
      const Relation& relation = *found->second;
      rows.Set("locktype", "relation")
          .Set("database", relation.database)
          .Set("relation", relation.id);
    } else {
      // PostgreSQL shows a wait for a row as one for the transaction that holds it.
      rows.Set("locktype", "transactionid");
      mode = LockMode::kShare;
    }
    rows.Set("virtualtransaction", fmt::format("{}/0", report.process_id))
        .Set("pid", report.process_id)
        .Set("mode", ModeName(mode))
        .Set("granted", report.granted)
        .Set("fastpath", false);
  }
}

}  // namespace freshet
