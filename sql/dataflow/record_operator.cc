#include "sql/dataflow/record_operator.h"

#include <algorithm>
#include <utility>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/record_groups.h"
#include "sql/dataflow/record_joins.h"
#include "sql/dataflow/record_tables.h"
#include "sql/types/value.h"
#include "storage/runtime/overloaded.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

constexpr std::string_view kNumbersKey = "n";

}  // namespace

RecordOperator::RecordOperator(const Plan& plan, const JobContext& context, Outlet outlet)
    : plan_(plan),
      context_(context),
      outlet_(outlet),
      memory_(context.budget, MemoryUse::kStateCache) {
  const std::string stored =
      context.store.Head(Keyspace(kRecordNumbersPart)).Get(kNumbersKey).value_or("");
  for (const char* in = stored.data(); in < stored.data() + stored.size();)
    numbers_.push_back(UnZigZag(ReadVarint(in)));
  stored_numbers_ = numbers_;
}

storage::KeyspaceId RecordOperator::Keyspace(uint16_t part) const {
  return StateKeyspace(context_.job, plan_.id, part);
}

RecordCache& RecordOperator::AddCache(uint16_t part, size_t strings) {
  return caches_.emplace_back(context_, Keyspace(part), strings);
}

size_t RecordOperator::cache_bytes() const {
  size_t total = 0;
  for (const RecordCache& cache : caches_) total += cache.bytes();
  return total;
}

void RecordOperator::Evict() {
  for (RecordCache& cache : caches_) cache.Evict();
  memory_.Resize(cache_bytes());
}

void RecordOperator::Flush() {
  for (RecordCache& cache : caches_) cache.SortChanged();
  Drain();
  for (RecordCache& cache : caches_) cache.Flush();
  unflushed_bytes_ = 0;
  memory_.Resize(cache_bytes());
  if (numbers_ == stored_numbers_) return;
  std::string stored;
  for (const int64_t number : numbers_) AppendVarint(ZigZag(number), stored);
  storage::RunBuilder run;
  run.Put(kNumbersKey, stored);
  context_.store.Stage(Keyspace(kRecordNumbersPart), run.Finish());
  stored_numbers_ = numbers_;
}

void RecordOperator::EndBatch(size_t batch_bytes) {
  context_.cancel.ThrowIfCancelled();
  const size_t share = context_.budget.Share(MemoryUse::kStateCache);
  unflushed_bytes_ += batch_bytes;
  memory_.Resize(cache_bytes() + unflushed_bytes_);
  // A small cache leaves it to the large ones to give way, between steps.
  const bool must_shrink =
      context_.budget.IsOver(MemoryUse::kStateCache) && memory_.bytes() > share / 8;
  if (must_shrink || unflushed_bytes_ > share / 8) Flush();
  if (must_shrink) Evict();
}

HashedKeys KeysOf(const Batch& records, size_t first, size_t count) {
  return HashedKeys(EncodeKeys(std::span(records.columns).subspan(first, count), records.size()));
}

ByteRows RowsOf(const Batch& records, size_t first, size_t count) {
  return EncodeRows(std::span(records.columns).subspan(first, count), records.size());
}

std::string NullRow(std::span<const Type> types) {
  std::vector<Column> nulls;
  nulls.reserve(types.size());
  for (const Type type : types) nulls.push_back(Value::Null(type).column());
  return std::string(EncodeRows(nulls, 1)[0]);
}

Column NumbersAsColumn(std::span<const int64_t> numbers) {
  ColumnBuilder column(TypeId::kInt64, numbers.size());
  std::ranges::copy(numbers, column.Extend<int64_t>(numbers.size()).begin());
  return column.Finish();
}

int64_t HorizonMillis(const JobContext& context) {
  if (context.horizon == kNoHorizon) return INT64_MAX;
  return FloorDivide(context.horizon, 1000) - kUnixEpochMicros / 1000;
}

RecordAssembler::RecordAssembler(std::span<const Type> types, const std::vector<size_t>& widths,
                                 Outlet outlet)
    : outlet_(outlet) {
  types = types.subspan(record_head::kHeaders);
  pieces_.reserve(widths.size());
  for (const size_t width : widths) {
    pieces_.push_back({types.first(width), NullRow(types.first(width))});
    types = types.subspan(width);
  }
}

void RecordAssembler::Add(int64_t time, bool is_deleted,
                          std::initializer_list<std::string_view> pieces, int64_t weight) {
  times_.Append(time);
  deletions_.Append(is_deleted);
  weights_.push_back(weight);
  Piece* piece = pieces_.data();
  for (const std::string_view row : pieces) {
    piece->rows.push_back(row.empty() ? std::string_view(piece->nulls) : bytes_.Copy(row));
    ++piece;
  }
  if (weights_.size() == kBatchRows || bytes_.bytes() > 2 * kBatchBytes) Emit();
}

void RecordAssembler::Emit() {
  if (weights_.empty()) return;
  Batch records{{times_.Finish(), deletions_.Finish()}, std::exchange(weights_, {})};
  for (Piece& piece : pieces_) {
    std::ranges::move(DecodeRows(piece.rows, piece.types), std::back_inserter(records.columns));
    piece.rows.clear();
  }
  bytes_ = Arena();
  outlet_.Emit(records);
}

std::unique_ptr<Operator> MakeRecordOperator(const Plan& plan, const TimeServices& services,
                                             Outlet outlet) {
  const JobContext& context = services.context;
  return std::visit(
      Overloaded{[&](const RecordJoin& join) {
                   using enum RecordJoin::Kind;
                   if (join.kind == kStreamTable) return MakeStreamTableJoin(plan, context, outlet);
                   if (join.kind == kStreams) return MakeStreamsJoin(plan, context, outlet);
                   if (join.kind == kTables) return MakeTablesJoin(plan, context, outlet);
                   return MakeForeignKeyJoin(plan, context, outlet);
                 },
                 [&](const RecordGroups& groups) {
                   return groups.window && groups.window->is_session()
                              ? MakeRecordSessions(plan, services, outlet)
                              : MakeRecordGroups(plan, services, outlet);
                 },
                 [&](const NetRecords&) { return MakeNetRecords(plan, context, outlet); },
                 [&](const LatestRows&) { return MakeLatestRows(plan, context, outlet); }},
      TimeNodeOf<Records>(plan)->kind);
}

}  // namespace freshet
