// A connection to the table that a sink writes. Each kind of database implements it.
//
// Beside that table is kPositionsTable, with a row for each sink: its token, its position, and the
// random name of the one connection that may move it. A new connection writes its own name there,
// which waits for any transaction that has moved the position, and fails any that has yet to.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sql/types/batch.h"
#include "sql/types/epoch.h"

namespace freshet {

inline constexpr std::string_view kPositionsTable = "freshet_sink_positions";
inline constexpr int kTargetLockWaitSeconds = 10;

enum class RowAction : uint8_t {
  kWrite,   // An upsert, or without a key an insert.
  kDelete,  // By key.
  kFind,    // Changes nothing, and fails only for a key that the table cannot hold.
};

// A failure that some row is to blame for, and not the server.
struct RowFault {
  std::string cause;
  bool may_pass_later = false;  // When other rows have changed, as with a unique or foreign key.
};

class TargetTable {
 public:
  virtual ~TargetTable() = default;

  // Reads the table's definition, and throws with a remedy unless the sink can write it.
  virtual void Inspect() = 0;
  virtual bool IsAltered() = 0;  // Since then.

  virtual void PreparePositions() = 0;
  virtual void ForgetPosition() = 0;

  // Ends the sink's earlier connections where it may, fences them, and gives the position.
  virtual Epoch TakeOver(const std::string& writer) = 0;

  virtual void Begin() = 0;

  // For all of `chosen`, or after a fault for none. No key has a NULL.
  virtual std::optional<RowFault> Apply(RowAction action, const Batch& rows,
                                        std::span<const uint32_t> chosen) = 0;

  virtual bool MovePosition(const std::string& writer, Epoch position) = 0;  // False if fenced.
  virtual uint64_t Commit() = 0;  // Gives the bytes of rows that were sent since Begin.
};

}  // namespace freshet
