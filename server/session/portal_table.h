// A session's prepared statements and portals, by name. The empty name is a place that each new
// entry takes over.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/session/prepared_statement.h"
#include "server/session/statement_result.h"
#include "sql/types/value.h"
#include "wire/postgres/formats.h"

namespace freshet {

using PreparedPtr = std::shared_ptr<PreparedStatement>;

class StatementTable {
 public:
  void Add(std::string_view name, PreparedPtr statement);  // Throws if the name is taken.
  const PreparedPtr& Get(std::string_view name) const;     // Throws if there is none.
  void Remove(std::string_view name);
  void RemoveNamed();

 private:
  std::map<std::string, PreparedPtr, std::less<>> statements_;
};

// A statement with values for its parameters, and how far its result has been read.
struct Portal {
  PreparedPtr statement;
  std::vector<Value> parameters;
  std::vector<pg::Format> result_formats;
  std::optional<StatementResult> result;  // From the first Execute on.
};

class PortalTable {
 public:
  // A portal without parameters yet. Throws if the name is taken.
  Portal& Open(std::string_view name, PreparedPtr statement);
  Portal& Get(std::string_view name);  // Throws if there is none.
  void Close(std::string_view name);
  void CloseAll();

  // For a savepoint, whose rollback closes the portals that were opened after it.
  uint64_t Mark() const { return opened_; }
  void CloseSince(uint64_t mark);

  // Reads cursors WITH HOLD to their end, while their transaction is still there. It may throw.
  void PrepareCommit();

  // Closes all but the held cursors. Call it before the transaction is destroyed.
  void EndTransaction(bool committed);

 private:
  // Open when it has a statement. Nearly every query uses it, so its vectors keep their memory.
  Portal unnamed_;
  uint64_t opened_ = 0;
  std::map<std::string, Portal, std::less<>> named_;
};

}  // namespace freshet
