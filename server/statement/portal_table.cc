#include "server/statement/portal_table.h"

#include <fmt/core.h>

#include <algorithm>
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

bool IsHoldable(const Portal& portal) {
  return portal.declaration != nullptr && portal.declaration->hold && portal.cursor &&
         !portal.cursor->failed();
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
  } else if (named_.contains(name)) {
    throw SqlError(SqlState::kDuplicateCursor, fmt::format("cursor \"{}\" already exists", name));
  } else if (named_.size() >= kMaxPortals) {
    throw TooMany("portals", kMaxPortals);
  }
  PortalPtr portal = name.empty() && unnamed_ ? unnamed_ : std::make_shared<Portal>();
  portal->statement = std::move(statement);
  portal->number = ++opened_;
  PortalPtr& entry = name.empty() ? unnamed_ : named_[std::string(name)];
  entry = std::move(portal);
  return *entry;
}

PortalPtr PortalTable::Find(std::string_view name) const {
  if (name.empty()) return unnamed_ && unnamed_->statement ? unnamed_ : nullptr;
  const auto found = named_.find(name);
  return found != named_.end() ? found->second : nullptr;
}

void PortalTable::Close(std::string_view name) {
  if (!name.empty()) {
    if (const auto found = named_.find(name); found != named_.end()) named_.erase(found);
  } else if (unnamed_.use_count() == 1) {
    unnamed_->cursor.reset();
    unnamed_->parameters.clear();
    unnamed_->statement.reset();
  } else {
    unnamed_.reset();
  }
}

void PortalTable::CloseAll() {
  Close("");
  named_.clear();
}

void PortalTable::CloseSince(uint64_t mark) {
  if (unnamed_ && unnamed_->number > mark) Close("");
  std::erase_if(named_, [mark](const auto& entry) { return entry.second->number > mark; });
}

void PortalTable::PrepareCommit() {
  for (const auto& [name, portal] : named_) {
    if (IsHoldable(*portal) && portal->cursor) portal->cursor->Hold();
  }
}

bool PortalTable::has_cursors_to_hold() const {
  return std::ranges::any_of(named_, [](const auto& entry) {
    return IsHoldable(*entry.second) && !entry.second->is_held;
  });
}

void PortalTable::EndTransaction(bool committed) {
  Close("");
  std::erase_if(named_, [committed](const auto& entry) {
    Portal& portal = *entry.second;
    if (committed && IsHoldable(portal)) portal.is_held = true;
    return !portal.is_held;
  });
}

}  // namespace freshet
