#include "server/session/portal_table.h"

#include <fmt/core.h>

#include <utility>

namespace freshet {
namespace {

constexpr size_t kMaxPreparedStatements = 50'000;
constexpr size_t kMaxPortals = 10'000;

SqlError TooMany(std::string_view what, size_t limit) {
  return SqlError(SqlState::kProgramLimitExceeded,
                  fmt::format("a session may have at most {} {}", limit, what))
      .WithHint("Close those that are no longer needed.");
}

}  // namespace

void StatementTable::Add(std::string_view name, PreparedPtr statement) {
  if (!name.empty() && statements_.contains(name)) {
    throw SqlError(SqlState::kDuplicatePreparedStatement,
                   fmt::format("prepared statement \"{}\" already exists", name));
  }
  if (!name.empty() && statements_.size() >= kMaxPreparedStatements) {
    throw TooMany("prepared statements", kMaxPreparedStatements);
  }
  statements_[std::string(name)] = std::move(statement);
}

const PreparedPtr& StatementTable::Get(std::string_view name) const {
  if (const auto found = statements_.find(name); found != statements_.end()) return found->second;
  throw SqlError(SqlState::kInvalidSqlStatementName,
                 name.empty() ? "unnamed prepared statement does not exist"
                              : fmt::format("prepared statement \"{}\" does not exist", name));
}

void StatementTable::Remove(std::string_view name) {
  if (const auto found = statements_.find(name); found != statements_.end()) {
    statements_.erase(found);
  }
}

void StatementTable::RemoveNamed() {
  std::erase_if(statements_, [](const auto& entry) { return !entry.first.empty(); });
}

Portal& PortalTable::Open(std::string_view name, PreparedPtr statement) {
  if (name.empty()) {
    Close(name);
    unnamed_.statement = std::move(statement);
    return unnamed_;
  }
  if (named_.size() >= kMaxPortals) throw TooMany("portals", kMaxPortals);
  const auto [entry, is_new] = named_.try_emplace(std::string(name));
  if (!is_new) {
    throw SqlError(SqlState::kDuplicateCursor, fmt::format("cursor \"{}\" already exists", name));
  }
  entry->second.statement = std::move(statement);
  return entry->second;
}

Portal& PortalTable::Get(std::string_view name) {
  if (name.empty() && unnamed_.statement) return unnamed_;
  if (const auto found = named_.find(name); found != named_.end()) return found->second;
  throw SqlError(SqlState::kInvalidCursorName, fmt::format("portal \"{}\" does not exist", name));
}

void PortalTable::Close(std::string_view name) {
  if (name.empty()) {
    unnamed_.result.reset();
    unnamed_.parameters.clear();
    unnamed_.statement.reset();
  } else if (const auto found = named_.find(name); found != named_.end()) {
    named_.erase(found);
  }
}

void PortalTable::CloseSince(uint64_t /*mark*/) {}

void PortalTable::PrepareCommit() {}

void PortalTable::EndTransaction(bool /*committed*/) {}

void PortalTable::CloseAll() {
  Close("");
  named_.clear();
}

}  // namespace freshet
