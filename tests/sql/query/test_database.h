// A catalog and stored rows, set up and queried with SQL, without a server.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "sql/catalog/catalog.h"
#include "sql/query/execute.h"
#include "storage/store/store.h"

namespace freshet {

class QueryDatabase {
 public:
  QueryDatabase();
  ~QueryDatabase();

  // Runs a CREATE statement. A materialized view is planned, but stays empty until it is loaded.
  RelationPtr Create(const std::string& sql);

  // Stores each row of `query`, which gives all of the relation's columns, with `weight`.
  void Load(const std::string& relation, const std::string& query, int64_t weight = 1);

  // The plan of a query, UPDATE or DELETE, as bound.
  Plan BindPlan(const std::string& sql, std::vector<Type> parameter_types = {}) const;

  // Each row as "(7, north, null)".
  std::vector<std::string> Rows(const Plan& plan) const;

  // Optimizes and runs `sql`. Gives its rows with spaces between them, or its error's code.
  std::string Query(const std::string& sql) const;

  QueryContext& context() { return context_; }

 private:
  std::filesystem::path directory_;
  SystemClock clock_;
  MemoryBudget budget_{size_t{256} << 20};
  std::unique_ptr<storage::Store> store_;
  Catalog catalog_;
  uint32_t next_id_ = static_cast<uint32_t>(kFirstUserRelation);
  uint64_t next_chunk_ = 0;
  QueryContext context_;
};

}  // namespace freshet
