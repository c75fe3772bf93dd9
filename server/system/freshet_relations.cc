#include "server/system/freshet_relations.h"

#include <array>
#include <deque>
#include <utility>
#include <vector>

#include "sql/catalog/keyspaces.h"
#include "sql/catalog/privileges.h"
#include "sql/dataflow/error_list.h"

namespace freshet {
namespace {

// Builds whole rows of a system relation, in which empty text stands for NULL.
class RowWriter {
 public:
  explicit RowWriter(const Scan& scan) : wanted_(scan.columns) {
    for (const Type type : scan.layout.types) columns_.emplace_back(type);
  }

  template <typename... Fields>
  void Add(Fields... fields) {
    size_t column = 0;
    (Append(columns_[column++], fields), ...);
  }

  size_t size() const { return columns_[0].size(); }

  std::optional<Batch> Finish() {
    if (size() == 0) return std::nullopt;
    Batch batch{.weights = std::vector<int64_t>(size(), 1)};
    for (ColumnBuilder& column : columns_) batch.columns.push_back(column.Finish());
    return batch.Select(wanted_);
  }

 private:
  static void Append(ColumnBuilder& column, int64_t number) { column.Append(number); }
  static void Append(ColumnBuilder& column, TimestampTz time) { column.Append(time); }
  static void Append(ColumnBuilder& column, std::string_view text) {
    if (text.empty()) {
      column.AppendNull();
    } else {
      column.Append(column.arena().Copy(text));
    }
  }

  std::vector<uint32_t> wanted_;
  std::vector<ColumnBuilder> columns_;
};

// Each system relation has some rows for each relation of the catalog.
class SystemScan final : public BatchStream {
 public:
  SystemScan(const Scan& scan, SnapshotPtr snapshot, CatalogPtr catalog)
      : system_relation_(scan.relation),
        rows_(scan),
        snapshot_(std::move(snapshot)),
        catalog_(std::move(catalog)),
        next_(catalog_->relations().begin()) {}

  std::optional<Batch> Next() override {
    while (rows_.size() < kBatchRows / 8 && next_ != catalog_->relations().end()) {
      const Relation& relation = *next_->second;
      if (errors_.empty() && !Shows(relation)) {
        ++next_;
        continue;
      }
      if (system_relation_ == kErrorsRelation && AddNextError(relation)) continue;
      if (system_relation_ == kErrorCountsRelation) AddErrorCount(relation);
      if (system_relation_ == kJobsRelation) AddJob(relation);
      ++next_;
    }
    return rows_.Finish();
  }

 private:
  bool Shows(const Relation& relation) const {
    if (!catalog_->Shows(relation) || relation.database == kEveryDatabase) return false;
    if (system_relation_ == kErrorsRelation) return ShowsErrors(relation);
    return MaySeeStatus(*catalog_, catalog_->viewpoint().role, relation);
  }

  bool ShowsErrors(const Relation& relation) const {
    return MaySeeErrors(*catalog_, catalog_->viewpoint().role, relation);
  }

  // A sink has a second list, of the rows that its target refused.
  std::vector<storage::KeyspaceView> ErrorLists(const Relation& relation) const {
    const storage::Version& version = *snapshot_->version;
    std::vector lists = {version.Keyspace(ErrorsKeyspace(relation.id))};
    if (relation.feed.is_sink()) lists.push_back(version.Keyspace(DeliveryKeyspace(relation.id)));
    return lists;
  }

  bool AddNextError(const Relation& relation) {
    if (errors_.empty()) {
      for (const storage::KeyspaceView& list : ErrorLists(relation))
        errors_.push_back(list.ScanPrefix(kErrorEntryPrefix));
    }
    while (!errors_.empty() && !errors_.front().Next()) errors_.pop_front();
    if (errors_.empty()) return false;
    const ErrorEntry entry = DecodeErrorEntry(errors_.front().value());
    rows_.Add(std::string_view(relation.name), entry.position, entry.message, entry.record,
              entry.at, entry.count);
    return true;
  }

  void AddErrorCount(const Relation& relation) {
    int64_t count = 0;
    for (const storage::KeyspaceView& list : ErrorLists(relation)) count += ReadErrorCount(list);
    if (count != 0) rows_.Add(std::string_view(relation.name), count);
  }

  void AddJob(const Relation& relation) {
    const auto job = snapshot_->jobs->find(relation.id);
    if (job == snapshot_->jobs->end()) return;
    rows_.Add(std::string_view(relation.name), StateName(job->second.state),
              ShowsErrors(relation) ? std::string_view(job->second.problem) : "");
  }

  RelationId system_relation_;
  RowWriter rows_;
  SnapshotPtr snapshot_;
  CatalogPtr catalog_;
  std::map<RelationId, RelationPtr>::const_iterator next_;
  std::deque<storage::Cursor> errors_;  // Of `next_`.
};

}  // namespace

std::string_view StateName(JobState state) {
  constexpr std::array<std::string_view, 4> kNames = {"backfilling", "live", "behind", "halted"};
  return kNames[static_cast<size_t>(state)];
}

std::unique_ptr<BatchStream> OpenFreshetRelation(const Scan& scan, SnapshotPtr snapshot,
                                                 CatalogPtr catalog) {
  return std::make_unique<SystemScan>(scan, std::move(snapshot), std::move(catalog));
}

}  // namespace freshet
