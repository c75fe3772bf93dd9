// Upholds a table's primary key, or one of its unique indexes, through one statement.
//
// Whoever gives a key to a row or takes it from one holds that key's lock until its commit is
// published. So under the lock, the newest version and the transaction's own writes tell whether
// the key is free.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/statement/statement_context.h"
#include "sql/dataflow/key_index.h"

namespace freshet {

// To give a row a key takes nothing from those who rely on one, so it does not wait for them.
inline constexpr LockMode kClaimingMode = LockMode::kForNoKeyUpdate;

// The keys of those rows of a batch that a constraint applies to.
struct RowKeys {
  size_t size() const { return sources.size(); }
  std::vector<std::string_view> views() const;
  std::vector<LockId> LocksIn(RelationId keyed) const;  // A table or an index.

  Batch values;  // The declared columns, for messages.
  HashedKeys keys;
  std::vector<uint32_t> sources;  // The row that each belongs to.
};

// Those of the table's own key, which may be its row id.
RowKeys TableKeysOf(const Relation& table, const Batch& rows);

// "(a, b)=(1, 2)". `relation` is the table itself or one of its indexes.
std::string DescribeKey(const Relation& table, const Relation& relation,
                        std::span<const Column> values, size_t row);

class KeyGuard {
 public:
  // `keyed` is `table` for its primary key, or else the index. The arguments outlive this.
  KeyGuard(const Relation& table, const Relation& keyed, const StatementContext& context)
      : table_(table), keyed_(keyed), context_(context) {}

  RelationId id() const { return keyed_.id; }
  bool is_primary() const { return &keyed_ == &table_; }
  size_t bytes() const { return claimed_.bytes() + vacated_.bytes() + clash_bytes_; }

  RowKeys KeysOf(const Batch& rows) const;
  LockId LockOf(const RowKeys& keys, size_t index) const;

  // For each key, the table's key of the row that has it, or nothing. It does not count what this
  // statement has written.
  std::vector<std::string> Holders(const RowKeys& keys, const Snapshot& newest) const;

  // The table's own key of an old row is locked already.
  void Insert(const Batch& rows);
  void Update(const Batch& old_rows, const Batch& new_rows);
  void Delete(const Batch& rows) const;

  // Throws 23505 for a key that a new row needs and a stored row still has. Keys are unique at the
  // end of the statement, not after each row, so rows may swap theirs.
  void CheckClashes();

 private:
  struct Clash {
    RowKeys keys;
    std::vector<uint32_t> taken;
  };

  void Lock(const RowKeys& keys, LockMode mode = LockMode::kForUpdate) const;
  storage::KeyspaceView StoredKeys(const Snapshot& newest) const;
  std::vector<uint32_t> ColumnsThatMatter() const;
  SqlError Duplicate(const RowKeys& keys, size_t index) const;

  const Relation& table_;
  const Relation& keyed_;
  const StatementContext& context_;
  KeyIndex claimed_;
  KeyIndex vacated_;
  std::vector<Clash> clashes_;
  size_t clash_bytes_ = 0;
};

}  // namespace freshet
