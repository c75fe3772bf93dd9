#include "tests/server/coordinator/test_database.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "server/system/freshet_relations.h"
#include "sql/binder/binder.h"
#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/key_index.h"
#include "sql/dataflow/stored_rows.h"
#include "sql/optimizer/optimizer.h"
#include "sql/parser/parser.h"
#include "sql/query/execute.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

class TopicScan final : public BatchStream {
 public:
  TopicScan(FakeTopic& topic, const Scan& scan) : topic_(topic), scan_(scan) {}

  std::optional<Batch> Next() override {
    if (partition_ == FakeTopic::kPartitions) return std::nullopt;
    const SourceChunk chunk =
        topic_.Read(partition_, 0, topic_.Bounds({}, {}).end[partition_], scan_.columns);
    ++partition_;
    std::vector<uint32_t> fitting = AllRows(chunk.rows.size());
    for (const Misfit misfit : chunk.misfits) std::erase(fitting, misfit.row);
    return chunk.rows.Take(fitting);
  }

 private:
  FakeTopic& topic_;
  const Scan& scan_;
  int32_t partition_ = 0;
};

}  // namespace

Completion Ticket::Completer() const {
  return [shared = outcome](std::exception_ptr failure) { *shared = std::move(failure); };
}

std::string Ticket::error() const {
  return outcome->value() ? ToSqlError(**outcome).message() : "";
}

TestDatabase::TestDatabase(size_t memory_bytes, size_t workers) : budget_(memory_bytes) {
  spdlog::set_level(spdlog::level::off);  // Power cuts are logged, and expected.
  std::string pattern = std::filesystem::temp_directory_path() / "freshet-test-XXXXXX";
  directory_ = mkdtemp(pattern.data());
  Open(workers);
}

TestDatabase::~TestDatabase() {
  coordinator_.reset();
  store_.reset();
  std::filesystem::remove_all(directory_);
}

void TestDatabase::Open(size_t workers) {
  workers_ = std::make_unique<WorkerPool>(workers);
  store_ = std::make_unique<storage::Store>(
      storage::StoreOptions{.directory = directory_, .env = disk_.env(), .background = false},
      store_budget_, clock_);
  coordinator_ =
      std::make_unique<Coordinator>(Machinery{*store_, budget_, *workers_, topic_, clock_});
}

void TestDatabase::Crash(size_t workers) {
  disk_.CutPower();
  coordinator_.reset();
  store_.reset();
  disk_.Restore();
  Open(workers);
}

std::string TestDatabase::Await(const Ticket& ticket) {
  for (int epoch = 0; !ticket.done(); ++epoch) {
    if (epoch == 10'000) throw std::runtime_error("a request was never answered");
    coordinator_->RunEpoch();
  }
  return ticket.error();
}

RelationPtr TestDatabase::Define(const std::string& create) {
  Relation relation =
      std::get<BoundCreate>(Bind(Parse(create).at(0), *coordinator_->Current()->catalog)).relation;
  relation.id = coordinator_->NewRelationId();
  if (relation.plan) PlanView(relation);
  return std::make_shared<const Relation>(std::move(relation));
}

Ticket TestDatabase::Start(const RelationPtr& relation) {
  StartRequest request{.relation = relation};
  for (const RelationId id : relation->depends_on) {
    const RelationPtr input = coordinator_->Current()->catalog->Find(id);
    if (input->kind == RelationKind::kSource)
      request.sources.push_back({input, topic_.Bounds(*input, {})});
  }
  Ticket ticket;
  coordinator_->Submit(std::move(request), ticket.Completer());
  return ticket;
}

Ticket TestDatabase::Commit(CatalogChange change) {
  Ticket ticket;
  coordinator_->Submit(CommitRequest{.catalog_changes = {std::move(change)}}, ticket.Completer());
  return ticket;
}

RelationPtr TestDatabase::Create(const std::string& create) {
  RelationPtr relation = Define(create);
  std::string error = relation->plan ? Await(Start(relation)) : "";
  if (error.empty()) error = Await(Commit(AddRelation{relation}));
  if (!error.empty()) throw std::runtime_error(error);
  return relation;
}

Ticket TestDatabase::Write(const std::string& table, const std::string& removed,
                           const std::string& added) {
  const RelationPtr relation = coordinator_->Current()->catalog->Find("public", table);
  TableWrites writes;
  storage::RunBuilder run;
  // Additions come first, and the dataflow must not mind.
  for (const auto& [query, weight] : {std::pair(added, 1), std::pair(removed, -1)}) {
    if (query.empty()) continue;
    for (Batch& changes : Run(query)) {
      changes.weights.assign(changes.size(), weight);
      WriteRowChanges(relation->layout, changes, run);
      writes.changes.push_back(std::move(changes));
    }
  }
  if (!run.empty()) writes.runs.push_back(run.Finish());
  Ticket ticket;
  coordinator_->Submit(CommitRequest{.writes = {{relation->id, std::move(writes)}}},
                       ticket.Completer());
  return ticket;
}

std::string TestDatabase::Flush() {
  FlushRequest request;
  const CatalogPtr catalog = coordinator_->Current()->catalog;
  for (const auto& [id, relation] : catalog->relations()) {
    if (relation->kind == RelationKind::kSource)
      request.ends[id] = topic_.Bounds(*relation, {}).end;
  }
  const Ticket ticket;
  coordinator_->Submit(std::move(request), ticket.Completer());
  return Await(ticket);
}

std::vector<Batch> TestDatabase::Run(const std::string& query) {
  const SnapshotPtr snapshot = coordinator_->Current();
  const Plan plan =
      OptimizeQuery(std::get<BoundQuery>(Bind(Parse(query).at(0), *snapshot->catalog)).plan);
  const auto open_unstored = [&](const Scan& scan) -> std::unique_ptr<BatchStream> {
    if (scan.layout.arrangement == Arrangement::kSystem)
      return OpenFreshetRelation(scan, snapshot, snapshot->catalog);
    return std::make_unique<TopicScan>(topic_, scan);
  };
  const QueryContext context{
      .stored_rows = [&](RelationId id) { return snapshot->version->Keyspace(RowsKeyspace(id)); },
      .open_unstored = open_unstored,
      .budget = &store_budget_};
  std::vector<Batch> batches;
  const std::unique_ptr<BatchStream> stream = OpenQuery(plan, context);
  while (std::optional<Batch> batch = stream->Next()) batches.push_back(std::move(*batch));
  return batches;
}

std::vector<std::string> TestDatabase::Rows(const std::string& query) {
  std::vector<std::string> rows;
  for (const Batch& batch : Run(query)) {
    for (size_t row = 0; row < batch.size(); ++row) rows.push_back(DescribeRow(batch.columns, row));
  }
  std::sort(rows.begin(), rows.end());
  return rows;
}

}  // namespace freshet
