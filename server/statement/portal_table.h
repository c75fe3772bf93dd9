// A session's prepared statements and portals, by name. SQL and the protocol share the names, and a
// cursor is a portal. The empty name is a place that each new entry takes over.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/statement/cursor.h"
#include "server/statement/prepared_statement.h"
#include "sql/types/value.h"
#include "wire/postgres/formats.h"

namespace freshet {

using PreparedPtr = std::shared_ptr<PreparedStatement>;

class StatementTable {
 public:
  using Entries = std::map<std::string, PreparedPtr, std::less<>>;

  void Add(std::string_view name, PreparedPtr statement);  // Throws if the name is taken.
  const PreparedPtr& Get(std::string_view name) const;     // Throws if there is none.
  void Remove(std::string_view name);
  void RemoveNamed();

  const Entries& entries() const { return statements_; }

 private:
  Entries statements_;
};

// A statement with values for its parameters, and how far its result has been read.
struct Portal {
  PreparedPtr statement;
  std::vector<Value> parameters;
  std::vector<pg::Format> result_formats;
  std::optional<Cursor> cursor;  // Once it has run.
  uint64_t number = 0;           // Counts the portals of its session.
  TimestampTz opened_at{};       // Unless it is the unnamed one.

  // Set if it is the cursor that `statement` declares, rather than a way to run that DECLARE.
  const ast::DeclareCursor* declaration = nullptr;
  bool is_held = false;  // It has outlived its transaction.
};

// Whoever runs a portal shares it, since a statement such as COMMIT closes its own.
using PortalPtr = std::shared_ptr<Portal>;

class PortalTable {
 public:
  using Entries = std::map<std::string, PortalPtr, std::less<>>;

  // A portal without parameters yet. Throws if the name is taken.
  Portal& Open(std::string_view name, PreparedPtr statement);
  PortalPtr Find(std::string_view name) const;  // Or null.
  void Close(std::string_view name);
  void CloseAll();

  const Entries& named() const { return named_; }

  // For a savepoint, whose rollback closes the portals that were opened after it.
  uint64_t Mark() const { return opened_; }
  void CloseSince(uint64_t mark);

  // Reads cursors WITH HOLD to their end, while their transaction is still there. It may throw.
  void PrepareCommit();
  bool has_cursors_to_hold() const;

  // Closes all but the held cursors. Call it before the transaction is destroyed.
  void EndTransaction(bool committed);

 private:
  // Open when it has a statement. Nearly every query uses it, so it keeps its memory.
  PortalPtr unnamed_;
  Entries named_;
  uint64_t opened_ = 0;
};

}  // namespace freshet
