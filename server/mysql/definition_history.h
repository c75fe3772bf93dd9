// Each followed table's upstream definition, by place in the log. A snapshot begins a table's
// history, and the log continues it. It outlasts a connection, whose successor may read again what
// had not been handed over.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "server/connectors/changes.h"
#include "wire/mysql/table_definition.h"

namespace freshet::mysql {

using DefinitionPtr = std::shared_ptr<const TableDefinition>;

// Thread-safe.
class DefinitionHistory {
 public:
  // From the table's stored note, unless more is known already.
  void Recover(RelationId table, std::string_view note) {
    const std::lock_guard lock(mutex_);
    if (note.empty() || tables_.contains(table)) return;
    tables_[table][0] = std::make_shared<TableDefinition>(DecodeDefinition(note));
  }

  void Restart(RelationId table, LogPlace since, DefinitionPtr definition) {
    const std::lock_guard lock(mutex_);
    tables_[table] = {{since, std::move(definition)}};
  }

  void Add(RelationId table, LogPlace since, DefinitionPtr definition) {
    const std::lock_guard lock(mutex_);
    tables_[table][since] = std::move(definition);
  }

  // Null before the table's snapshot, where its changes are of no interest.
  DefinitionPtr At(RelationId table, LogPlace place) {
    const std::lock_guard lock(mutex_);
    const std::map<LogPlace, DefinitionPtr>& versions = tables_[table];
    const auto later = versions.upper_bound(place);
    return later == versions.begin() ? nullptr : std::prev(later)->second;
  }

 private:
  std::mutex mutex_;  // Guards tables_.
  std::map<RelationId, std::map<LogPlace, DefinitionPtr>> tables_;
};

}  // namespace freshet::mysql
