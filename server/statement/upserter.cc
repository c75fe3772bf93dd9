#include "server/statement/upserter.h"

#include <algorithm>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/statement/new_rows.h"
#include "server/statement/reading.h"
#include "server/statement/table_locks.h"
#include "sql/query/keyed_rows.h"

namespace freshet {
namespace {

SqlError AffectedTwice() {
  return SqlError(SqlState::kCardinalityViolation,
                  "ON CONFLICT DO UPDATE command cannot affect row a second time")
      .WithHint("Propose each key only once in a statement.");
}

std::vector<std::string_view> NonEmpty(std::span<const std::string> keys) {
  std::vector<std::string_view> views;
  for (const std::string& key : keys) {
    if (!key.empty()) views.emplace_back(key);
  }
  return views;
}

// `parts` have the same types, and there is at least one.
Batch Concatenate(std::span<const Batch> parts) {
  if (parts.size() == 1) return parts[0];
  Batch all;
  for (size_t index = 0; index < parts[0].columns.size(); ++index) {
    ColumnBuilder column(parts[0].columns[index].type());
    for (const Batch& part : parts) column.AppendCopies(part.columns[index]);
    all.columns.push_back(column.Finish());
  }
  all.weights.assign(all.columns[0].size(), 1);
  return all;
}

Column NumberColumn(std::span<const uint32_t> numbers) {
  ColumnBuilder builder(TypeId::kInt64, numbers.size());
  std::ranges::copy(numbers, builder.Extend<int64_t>(numbers.size()).begin());
  return builder.Finish();
}

}  // namespace

Upserter::Upserter(const Relation& table, const BoundConflict& conflict, TableWriter& writer,
                   const StatementContext& context)
    : table_(table), conflict_(conflict), writer_(writer), context_(context) {
  context.transaction.NoteRead(table.id);  // A row that DO NOTHING meets is not locked.
  for (const KeyGuard& guard : writer.guards())
    keys_.push_back({&guard, std::ranges::count(conflict.arbiters, guard.id()) > 0});
}

size_t Upserter::bytes() const {
  size_t bytes = updated_.bytes();
  for (const Key& key : keys_) bytes += key.seen.bytes();
  return bytes;
}

Batch Upserter::Write(const Batch& proposed) {
  std::vector<RowKeys> keys;
  keys.reserve(keys_.size());
  for (const Key& key : keys_) keys.push_back(key.guard->KeysOf(proposed));
  SnapshotPtr newest;
  const Holders holders = Settle(keys, proposed.size(), newest);
  if (context_.transaction.keeps_snapshot() &&
      HasChangedSince(context_.view, *newest, table_.id, NonEmpty(holders)))
    throw SerializationFailure();

  Outcome updated = Update(proposed, holders, *newest);
  Outcome inserted = Insert(proposed, keys, holders);
  if (updated.sources.empty()) return std::move(inserted.rows);

  std::vector<uint32_t>& sources = updated.sources;
  sources.insert(sources.end(), inserted.sources.begin(), inserted.sources.end());
  std::vector<uint32_t> order = AllRows(sources.size());
  std::ranges::sort(order, {}, [&sources](uint32_t row) { return sources[row]; });
  return Concatenate(std::vector{std::move(updated.rows), std::move(inserted.rows)}).Take(order);
}

Upserter::Holders Upserter::FindHolders(std::span<const RowKeys> keys, size_t rows,
                                        const Snapshot& newest) const {
  Holders holders(rows);
  for (size_t i = 0; i < keys_.size(); ++i) {
    if (!keys_[i].is_arbiter) continue;
    Holders found = keys_[i].guard->Holders(keys[i], newest);
    for (size_t index = 0; index < found.size(); ++index) {
      if (!found[index].empty()) holders[keys[i].sources[index]] = std::move(found[index]);
    }
  }
  return holders;
}

// Row by row, so that clients who propose their rows in one order never deadlock.
void Upserter::Lock(std::span<const RowKeys> keys, const Holders& holders) const {
  std::vector<LockId> locks;
  std::vector<size_t> next(keys.size());
  for (uint32_t row = 0; row < holders.size(); ++row) {
    const bool is_free = holders[row].empty();
    if (!is_free && conflict_.update) locks.push_back(RowLock(table_.id, HashBytes(holders[row])));
    for (size_t i = 0; i < keys.size(); ++i) {
      if (next[i] == keys[i].size() || keys[i].sources[next[i]] != row) continue;
      if (is_free) locks.push_back(keys_[i].guard->LockOf(keys[i], next[i]));
      ++next[i];
    }
  }
  LockRows(table_, locks, context_, kClaimingMode);  // KeyGuard::Update asks for more if need be.
}

// Which locks a row needs depends on whether it conflicts, and that is certain only under them. If
// the guess was wrong they are given back: to wait for a row while holding one of its unique keys
// would deadlock with a writer that takes them in the usual order.
Upserter::Holders Upserter::Settle(std::span<const RowKeys> keys, size_t rows,
                                   SnapshotPtr& newest) const {
  LockSet& locks = context_.transaction.locks();
  const size_t held_before = locks.size();
  newest = context_.services.coordinator.Current();
  Holders guess = FindHolders(keys, rows, *newest);
  while (true) {
    Lock(keys, guess);
    const uint64_t guessed_at = newest->version->number();
    newest = context_.services.coordinator.Current();
    if (newest->version->number() == guessed_at) return guess;
    Holders holders = FindHolders(keys, rows, *newest);
    if (holders == guess) return holders;
    guess = std::move(holders);
    locks.ReleaseAllBut(held_before);
    context_.cancel.ThrowIfCancelled();
  }
}

Upserter::Outcome Upserter::Update(const Batch& proposed, const Holders& holders,
                                   const Snapshot& newest) {
  std::vector<uint32_t> conflicting;
  for (uint32_t row = 0; row < holders.size(); ++row) {
    if (!holders[row].empty()) conflicting.push_back(row);
  }
  if (!conflict_.update || conflicting.empty()) return {};

  const size_t width = table_.columns.size();
  Batch pairs = FetchRows(context_.transaction.Rows(newest, table_.id), NonEmpty(holders),
                          table_.layout, AllRows(width));
  if (pairs.size() != conflicting.size())
    throw SqlError(SqlState::kUndefinedTable, "the table was dropped meanwhile");
  for (Column& column : proposed.Take(conflicting).columns)
    pairs.columns.push_back(std::move(column));
  pairs.columns.push_back(NumberColumn(conflicting));

  std::vector<Batch> parts;
  const auto results = OpenRows(*conflict_.update, context_, {std::move(pairs)});
  while (std::optional<Batch> part = results->Next()) parts.push_back(std::move(*part));
  if (parts.empty()) return {};
  const Batch changes = Concatenate(parts);

  Outcome outcome{.rows = TableColumns(table_, changes, width)};
  for (const int64_t source : changes.columns.back().values<int64_t>()) {
    const std::string& holder = holders[static_cast<size_t>(source)];
    const size_t count = updated_.size();
    if (updated_.Insert(holder, HashBytes(holder)) != count) throw AffectedTwice();
    outcome.sources.push_back(static_cast<uint32_t>(source));
  }
  CompleteUpdated(table_, conflict_.drawn, outcome.rows, context_);
  CheckNewRows(table_, outcome.rows, context_);
  writer_.Update(TableColumns(table_, changes, 0), outcome.rows);
  return outcome;
}

Upserter::Outcome Upserter::Insert(const Batch& proposed, std::span<const RowKeys> keys,
                                   const Holders& holders) {
  // For each arbiter, the number in `seen` of each row's key.
  std::vector<std::pair<Key*, std::vector<uint32_t>>> arbiters;
  for (size_t i = 0; i < keys_.size(); ++i) {
    Key& key = keys_[i];
    if (!key.is_arbiter) continue;
    const std::vector<uint32_t> numbers = key.seen.Insert(keys[i].keys, AllRows(keys[i].size()));
    key.inserted.resize(key.seen.size());
    std::vector<uint32_t> by_row(proposed.size(), KeyIndex::kAbsent);
    for (size_t index = 0; index < numbers.size(); ++index)
      by_row[keys[i].sources[index]] = numbers[index];
    arbiters.emplace_back(&key, std::move(by_row));
  }

  Outcome outcome;
  for (uint32_t row = 0; row < proposed.size(); ++row) {
    if (!holders[row].empty()) continue;
    const bool is_repeat = std::ranges::any_of(arbiters, [row](const auto& arbiter) {
      const auto& [key, numbers] = arbiter;
      return numbers[row] != KeyIndex::kAbsent && key->inserted[numbers[row]];
    });
    if (is_repeat && conflict_.update) throw AffectedTwice();
    if (is_repeat) continue;
    for (const auto& [key, numbers] : arbiters) {
      if (numbers[row] != KeyIndex::kAbsent) key->inserted[numbers[row]] = true;
    }
    outcome.sources.push_back(row);
  }
  outcome.rows = proposed.Take(outcome.sources);
  if (!outcome.rows.empty()) writer_.Insert(outcome.rows);
  return outcome;
}

}  // namespace freshet
