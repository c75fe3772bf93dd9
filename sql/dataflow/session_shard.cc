#include "sql/dataflow/session_shard.h"

#include <algorithm>
#include <utility>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/session_bounds.h"

namespace freshet {
namespace {

constexpr uint16_t kSessionPagesPart = 2;

}  // namespace

std::vector<uint32_t> StoredSessionColumns(const Plan& plan) {
  std::vector<uint32_t> columns = AllRows(plan.inputs[0].types.size());
  if (const std::optional<Lateness>& late = TimeNodeOf<Sessions>(plan)->lateness) {
    for (const uint32_t stamp : {late->watermark, late->event_time, late->origin, late->offset})
      std::erase(columns, stamp);
    for (const uint32_t shown : late->shown) std::erase(columns, shown);
  }
  return columns;
}

SessionShard::SessionShard(const Home& home, const Setting& setting)
    : KeyedShard(home),
      setting_(setting),
      node_(*TimeNodeOf<Sessions>(setting.plan)),
      page_writer_(home.context,
                   StateKeyspace(home.context.job, setting.plan.id, kSessionPagesPart)),
      starts_(setting.plan.inputs[0].types[node_.time].id),
      ends_(starts_.type()) {}

size_t SessionShard::bytes() const {
  return KeyedShard::bytes() + held_.capacity() * sizeof(Held) +
         behind_.capacity() * sizeof(Behind) + behind_bytes_;
}

void SessionShard::Process(const SessionInput& input, std::span<const uint32_t> rows) {
  const std::vector<uint32_t> entries = Touch(input.keys, rows);
  const Column& times = input.changes.columns[node_.time];
  std::vector<uint32_t> numbers(rows.size());
  std::vector<uint32_t> behind;
  for (size_t i = 0; i < rows.size(); ++i) {
    uint32_t& newest = state<Partition>(entries[i]).newest_held;
    const int64_t time = SessionTimeAt(times, rows[i]);
    const Held change = {
        .start = time,
        .end = SessionEnd(time, node_.gap),
        .watermark = input.watermarks.empty() ? INT64_MIN : input.watermarks[rows[i]],
        .number = static_cast<uint32_t>(held_.size()),
        .older = newest,
        .report = static_cast<uint32_t>(behind_.size())};
    Held* last = node_.calls && newest != kNone ? &held_[newest] : nullptr;
    if (last != nullptr && !last->is_behind() && !change.is_behind() && change.start <= last->end &&
        change.end >= last->start) {
      last->start = std::min(last->start, change.start);
      last->end = std::max(last->end, change.end);
      last->watermark = INT64_MIN;
    } else {
      held_.push_back(change);
      newest = change.number;
    }
    numbers[i] = newest;
    if (!change.is_behind()) continue;
    behind_.push_back(
        {static_cast<uint32_t>(behind_rows_.size()), static_cast<uint32_t>(behind.size())});
    behind.push_back(rows[i]);
  }
  if (!behind.empty())
    behind_bytes_ += behind_rows_.emplace_back(input.changes.Take(behind)).bytes();
  Keep(input, rows, numbers, held_.size());
}

void SessionShard::BeginFlush(std::span<const uint32_t> changed) {
  for (const uint32_t entry : changed) {
    setting_.services.context.cancel.ThrowIfCancelled();
    Update(entry);
    page_writer_.StageIfLarge();
  }
  page_writer_.Stage();
  Emit();
  ReportLate();
  held_ = std::vector<Held>();
  changes_ = std::vector<Held>();
  ForgetHeld();
}

void SessionShard::Update(uint32_t entry) {
  auto& partition = state<Partition>(entry);
  changes_.clear();
  for (uint32_t i = std::exchange(partition.newest_held, kNone); i != kNone; i = held_[i].older)
    changes_.push_back(held_[i]);
  std::ranges::reverse(changes_);
  partition_ = key_of(entry);
  SessionList list(partition_, partition, page_writer_, /*are_shown=*/!node_.waits);

  // Where the order makes no difference, that of time reads each page once.
  if (!list.has_overlaps() && std::ranges::none_of(changes_, &Held::is_behind) &&
      !std::ranges::is_sorted(changes_, {}, &Held::start))
    std::ranges::stable_sort(changes_, {}, &Held::start);
  for (const Held& change : changes_) {
    if (!Apply(change, list)) late_.push_back(behind_[change.report]);
  }
  const auto keep = [this, &list](TimeSession& session) {
    if (!node_.waits) Show(session, list);
  };
  const auto close = [this, &list](TimeSession& session) {
    Show(session, list);
    Drop(session, list);
  };
  list.Save(setting_.frontier, keep, close);
}

SessionShard::Meeting& SessionShard::Meet(const Held& change, SessionList& list) {
  auto& [bounds, open, closed] = meeting_;
  bounds = {change.start, change.end};
  open.clear();
  closed.clear();
  list.Take(change.start, change.end, open);
  for (size_t i = open.size(); i-- > 0;) {
    if (open[i].end < change.watermark) {
      closed.push_back(std::move(open[i]));
      open.erase(open.begin() + static_cast<ptrdiff_t>(i));
    } else {
      bounds.start = std::min(bounds.start, open[i].start);
      bounds.end = std::max(bounds.end, open[i].end);
    }
  }
  return meeting_;
}

void SessionShard::Show(TimeSession& session, SessionList& list) {
  if (!std::exchange(session.is_shown, true)) Restate(session, 1, list);
}

void SessionShard::Hide(TimeSession& session, SessionList& list) {
  if (std::exchange(session.is_shown, false)) Restate(session, -1, list);
}

void SessionShard::Output(const TimeSession& session, std::string_view item, int64_t weight) {
  pending_.partitions.push_back(partition_);
  pending_.items.push_back(items_.Copy(item));
  pending_.weights.push_back(weight);
  AppendSessionTime(session.start, starts_);
  AppendSessionTime(session.end, ends_);
  if (pending_.weights.size() == kBatchRows || items_.bytes() > kBatchBytes) Emit();
}

void SessionShard::Emit() {
  if (pending_.weights.empty()) return;
  setting_.services.context.cancel.ThrowIfCancelled();
  pending_.starts = starts_.Finish();
  pending_.ends = ends_.Finish();
  setting_.outlet.Emit(Decode(std::exchange(pending_, {})));
  items_ = Arena();
}

void SessionShard::ReportLate() {
  std::vector<std::vector<uint32_t>> rows(behind_rows_.size());
  for (const Behind& late : late_) rows[late.batch].push_back(late.row);
  for (size_t i = 0; i < rows.size() && node_.lateness; ++i) {
    std::ranges::sort(rows[i]);
    if (!rows[i].empty()) setting_.services.late.Add(behind_rows_[i], rows[i], *node_.lateness);
  }
  late_ = std::vector<Behind>();
  behind_ = std::vector<Behind>();
  behind_rows_.clear();
  behind_bytes_ = 0;
}

}  // namespace freshet
