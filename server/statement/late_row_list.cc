#include "server/statement/late_row_list.h"

#include <cstdlib>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "server/statement/reading.h"
#include "server/system/system_rows.h"
#include "sql/catalog/privileges.h"
#include "sql/dataflow/late_rows.h"
#include "sql/types/encoding.h"
#include "sql/types/text_format.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

class LateRowScan final : public BatchStream {
 public:
  LateRowScan(const Scan& scan, const StatementContext& context)
      : catalog_(context.view.catalog), rows_(*catalog_->Find(scan.relation), scan.columns) {
    for (const auto& [id, job] : catalog_->relations()) {
      const bool may_have_some = RunsAsJob(*job) && job->kind != RelationKind::kIndex;
      if (may_have_some && catalog_->Shows(*job) &&
          MaySeeErrors(*catalog_, catalog_->viewpoint().role, *job))
        lists_.emplace_back(job, context.transaction.LateRows(*context.view.snapshot, id));
    }
  }

  std::optional<Batch> Next() override {
    if (lists_.empty()) return std::nullopt;
    const auto& [job, list] = lists_.front();
    if (!cursor_) cursor_ = list.ScanPrefix(kLateEntryPrefix);
    bool has_more = true;
    for (size_t bytes = 0; has_more && rows_.size() < kBatchRows / 8 && bytes < kBatchBytes;) {
      has_more = cursor_->Next();
      if (!has_more) break;
      bytes += cursor_->value().size();
      Add(*job, cursor_->key(), cursor_->value());
    }
    if (!has_more) {
      cursor_.reset();
      lists_.pop_front();
    }
    std::vector<Batch> batches = rows_.Finish();
    return batches.empty() ? Next() : std::move(batches.front());
  }

 private:
  void Add(const Relation& job, std::string_view key, std::string_view entry) {
    const std::vector<Column> fields = DecodeRows({&entry, 1}, types_);
    const auto number = [&fields](LateField field) -> std::optional<int64_t> {
      const Column& column = fields[static_cast<size_t>(field)];
      if (column.IsNull(0) || column.values<int64_t>()[0] == INT64_MIN) return std::nullopt;
      return column.values<int64_t>()[0];
    };
    const auto time = [&number](LateField field) -> std::optional<TimestampTz> {
      const std::optional<int64_t> micros = number(field);
      return micros ? std::optional(TimestampTz{*micros}) : std::nullopt;
    };
    const int64_t origin = number(LateField::kOrigin).value_or(0);
    const int64_t weight = number(LateField::kWeight).value_or(1);
    rows_.Add().Set("schema", job.schema).Set("view", job.name);
    if (const RelationPtr source = catalog_->Find(static_cast<RelationId>(origin >> 32)))
      rows_.Set("source", source->name).Set("partition", static_cast<int32_t>(origin));
    rows_.Set("offset", number(LateField::kOffset))
        .Set("event_time", time(LateField::kEventTime))
        .Set("watermark", time(LateField::kWatermark));
    const Column& json = fields[static_cast<size_t>(LateField::kRow)];
    if (rows_.Wants("row") && !json.IsNull(0)) {
      std::string text;
      AppendText(json, 0, text);
      rows_.Set("row", text);
    }
    rows_.Set("change", weight > 0 ? "insert" : "delete")
        .Set("count", std::abs(weight))
        .Set("_job", static_cast<int64_t>(job.id))
        .Set("_number", ReadBigEndian(key.data() + kLateEntryPrefix.size()));
  }

  CatalogPtr catalog_;
  SystemRows rows_;
  std::vector<Type> types_ = LateEntryTypes();
  std::deque<std::pair<RelationPtr, storage::KeyspaceView>> lists_;
  std::optional<storage::Cursor> cursor_;  // In the first of them.
};

}  // namespace

std::unique_ptr<BatchStream> OpenLateRows(const Scan& scan, const StatementContext& context) {
  return std::make_unique<LateRowScan>(scan, context);
}

Written DeleteLateRows(const BoundDelete& deletion, const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const size_t width = deletion.table->columns.size();
  std::map<RelationId, storage::RunBuilder> removals;
  std::vector<Batch> returned;
  Written written{0};
  size_t bytes = 0;
  const auto matches = OpenRows(deletion.plan, context);
  while (std::optional<Batch> batch = matches->Next()) {
    if (batch->empty()) continue;
    const auto jobs = batch->columns[width - 2].values<int64_t>();
    const auto numbers = batch->columns[width - 1].values<int64_t>();
    for (size_t row = 0; row < batch->size(); ++row) {
      const auto [removal, is_new] = removals.try_emplace(static_cast<RelationId>(jobs[row]));
      if (is_new) RequireOwnership(catalog, *catalog.Find(removal->first));
      std::string key(kLateEntryPrefix);
      AppendBigEndian(static_cast<uint64_t>(numbers[row]), key);
      bytes -= removal->second.bytes();
      removal->second.Delete(key);
      bytes += removal->second.bytes();
    }
    written.count += batch->size();
    if (deletion.returning) bytes += returned.emplace_back(std::move(*batch)).bytes();
    context.transaction.Reserve(bytes);
  }
  if (deletion.returning)
    written.returned = OpenRows(deletion.returning->plan, context, std::move(returned));
  for (auto& [job, removal] : removals) context.transaction.RemoveLateRows({job, removal.Finish()});
  return written;
}

}  // namespace freshet
