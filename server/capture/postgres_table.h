// Ties a captured table to a PostgreSQL table: whether it can be captured, which upstream column
// each of its own copies, and whether that still holds.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/capture/postgres_catalog.h"
#include "wire/postgres/replication.h"

namespace freshet {

// Throws 55000 with the statement that would fix the upstream. Publishing a table that fails this
// could make its updates fail there.
void CheckCapturable(const PostgresTable& upstream);

// What was true of the upstream table when the captured one was prepared. Each check throws 55000
// with the remedy.
class PostgresBinding {
 public:
  struct BoundColumn {
    std::string name;
    int64_t number = 0;
    uint32_t type = 0;
    int32_t modifier = -1;
  };

  // Matches the columns by name, and checks their types and the key. Stores the result in `table`.
  static void Make(Relation& table, const PostgresTable& upstream, pg::Client& client);

  explicit PostgresBinding(const Relation& table);  // It outlives this.

  uint32_t oid() const { return oid_; }
  const std::vector<BoundColumn>& columns() const { return columns_; }  // In the table's order.

  // Returns the upstream table, of those that ReadPostgresTables gave.
  const PostgresTable& Check(const std::map<uint32_t, PostgresTable>& tables,
                             const PostgresSource& source) const;
  void CheckPrivileges(const PostgresTable& upstream, const PostgresSource& source) const;

  // Returns where each column is in the rows that follow `logged`.
  std::vector<uint32_t> Check(const pg::RelationMessage& logged) const;

  // These throw if the column cannot hold the value.
  void Append(size_t column, std::string_view text, ColumnBuilder& out) const;
  void CheckNullable(size_t column) const;

 private:
  SqlError Changed(std::string_view what) const;
  void CheckName(const std::string& name) const;
  void CheckType(size_t column, uint32_t type, int32_t modifier) const;
  void CheckPublished(const PostgresTable& upstream, const PostgresSource& source) const;

  const Relation& table_;
  uint32_t oid_ = 0;
  std::string name_;
  std::vector<BoundColumn> columns_;
};

}  // namespace freshet
