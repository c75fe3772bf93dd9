#include "tests/sql/query/test_database.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "sql/binder/binder.h"
#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/stored_rows.h"
#include "sql/optimizer/optimizer.h"
#include "sql/parser/parser.h"
#include "sql/types/text_format.h"
#include "storage/runtime/check.h"
#include "storage/runtime/varint.h"

namespace freshet {

QueryDatabase::QueryDatabase() {
  std::string directory = testing::TempDir() + "freshet-query-XXXXXX";
  FRESHET_CHECK(mkdtemp(directory.data()) != nullptr, "could not create {}", directory);
  directory_ = directory;
  store_ = std::make_unique<storage::Store>(
      storage::StoreOptions{.directory = directory_, .background = false}, budget_, clock_);
  context_.stored_rows = [this](RelationId id) { return store_->Head(RowsKeyspace(id)); };
  context_.budget = &budget_;
}

QueryDatabase::~QueryDatabase() {
  store_.reset();
  std::error_code ignored;
  std::filesystem::remove_all(directory_, ignored);
}

RelationPtr QueryDatabase::Create(const std::string& sql) {
  Relation relation = std::get<BoundCreate>(Bind(Parse(sql).at(0), catalog_)).relation;
  relation.id = RelationId{next_id_++};
  if (relation.kind == RelationKind::kMaterializedView || relation.kind == RelationKind::kSink)
    PlanView(relation);
  // Going through the stored form puts every plan of every test through it.
  auto stored = std::make_shared<const Relation>(DeserializeRelation(SerializeRelation(relation)));
  catalog_.Apply(AddRelation{stored});
  return stored;
}

void QueryDatabase::Load(const std::string& relation, const std::string& query, int64_t weight) {
  const RelationPtr target = catalog_.Find("public", relation);
  const Plan plan = BindPlan(query);
  storage::RunBuilder run;
  const auto stream = OpenQuery(plan, context_);
  while (std::optional<Batch> batch = stream->Next()) {
    std::ranges::fill(batch->weights, weight);
    if (target->layout.arrangement == Arrangement::kChunks) {
      std::string key;
      AppendBigEndian(next_chunk_++, key);
      run.Put(key, EncodeChunk(*batch));
    } else {
      WriteRowChanges(target->layout, *batch, run);
    }
  }
  store_->Stage(RowsKeyspace(target->id), run.Finish());
}

Plan QueryDatabase::BindPlan(const std::string& sql, std::vector<Type> parameter_types) const {
  BoundStatement bound = Bind(Parse(sql).at(0), catalog_, parameter_types);
  if (auto* update = std::get_if<BoundUpdate>(&bound)) return std::move(update->plan);
  if (auto* deletion = std::get_if<BoundDelete>(&bound)) return std::move(deletion->plan);
  return std::move(std::get<BoundQuery>(bound).plan);
}

std::vector<std::string> QueryDatabase::Rows(const Plan& plan) const {
  std::vector<std::string> rows;
  const auto stream = OpenQuery(plan, context_);
  while (const std::optional<Batch> batch = stream->Next()) {
    EXPECT_LE(batch->size(), kBatchRows);
    EXPECT_EQ(std::ranges::count(batch->weights, 1), std::ssize(batch->weights));
    for (size_t row = 0; row < batch->size(); ++row)
      rows.push_back(DescribeRow(batch->columns, row));
  }
  return rows;
}

std::string QueryDatabase::Query(const std::string& sql) const {
  try {
    std::string text;
    for (const std::string& row : Rows(OptimizeQuery(BindPlan(sql))))
      text += (text.empty() ? "" : " ") + row;
    return text;
  } catch (const SqlError& error) {
    return SqlStateCode(error.state());
  }
}

}  // namespace freshet
