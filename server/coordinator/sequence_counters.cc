#include "server/coordinator/sequence_counters.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "server/coordinator/records.h"
#include "sql/catalog/keyspaces.h"
#include "sql/types/sql_error.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

// A reserve grows with use, so that a busy sequence seldom waits and a quiet one skips little.
constexpr uint64_t kLeastReserve = 32;
constexpr uint64_t kGreatestReserve = 65'536;
constexpr uint64_t kMovesPerReserved = 16;

// How many increments fit between `value` and the bound. The distance may exceed INT64_MAX.
uint64_t StepsLeft(const SequenceDefinition& sequence, int64_t value) {
  const auto from = static_cast<uint64_t>(value);
  const auto step = static_cast<uint64_t>(sequence.increment);
  if (sequence.increment > 0) return (static_cast<uint64_t>(sequence.max) - from) / step;
  return (from - static_cast<uint64_t>(sequence.min)) / -step;
}

// None past the end of a sequence that does not cycle.
std::optional<int64_t> NextValue(const SequenceDefinition& sequence, SequencePosition position) {
  if (!position.is_called) return position.value;
  int64_t next = 0;
  const bool overflows = __builtin_add_overflow(position.value, sequence.increment, &next);
  if (!overflows && next >= sequence.min && next <= sequence.max) return next;
  if (!sequence.cycles) return std::nullopt;
  return sequence.increment > 0 ? sequence.min : sequence.max;
}

SqlError Exhausted(const Relation& relation) {
  const SequenceDefinition& sequence = relation.sequence;
  const bool rises = sequence.increment > 0;
  return {SqlState::kSequenceGeneratorLimitExceeded,
          fmt::format("nextval: reached {} value of sequence \"{}\" ({})",
                      rises ? "maximum" : "minimum", relation.name,
                      rises ? sequence.max : sequence.min)};
}

}  // namespace

void SequenceCounters::Recover(const Catalog& catalog) {
  std::set<RelationId> known;
  for (const auto& [id, relation] : catalog.relations()) {
    if (relation->kind == RelationKind::kSequence) known.insert(relation->sequence.counter);
  }
  ForEachRecord(store_, kSequencesKeyspace, [&](RelationId counter, std::string_view record) {
    if (const char* in = record.data(); known.contains(counter)) {
      const SequencePosition stored{static_cast<int64_t>(ReadVarint(in)), ReadVarint(in) != 0};
      counters_[counter] = {stored, stored};
    } else {
      changed_.insert(counter);
    }
  });
}

SequenceCounters::Counter& SequenceCounters::CounterOf(const SequenceDefinition& sequence) {
  const Counter fresh{sequence.origin, sequence.origin};
  return counters_.try_emplace(sequence.counter, fresh).first->second;
}

void SequenceCounters::Reserve(const SequenceDefinition& sequence, Counter& counter) {
  const uint64_t wanted =
      std::clamp(counter.moves / kMovesPerReserved, kLeastReserve, kGreatestReserve);
  const uint64_t steps = std::min(wanted, StepsLeft(sequence, counter.position.value));
  const uint64_t distance = steps * static_cast<uint64_t>(sequence.increment);
  const uint64_t value = static_cast<uint64_t>(counter.position.value) + distance;
  counter.ahead = {static_cast<int64_t>(value), true};
  counter.covered = counter.moves + steps;
  changed_.insert(sequence.counter);
}

void SequenceCounters::Draw(const Relation& sequence, std::span<int64_t> values) {
  const std::lock_guard lock(mutex_);
  Counter& counter = CounterOf(sequence.sequence);
  for (int64_t& value : values) {
    const std::optional<int64_t> next = NextValue(sequence.sequence, counter.position);
    if (!next) throw Exhausted(sequence);
    value = *next;
    counter.position = {value, true};
    if (++counter.moves > counter.covered) Reserve(sequence.sequence, counter);
  }
}

void SequenceCounters::Set(const SequenceDefinition& sequence, SequencePosition position) {
  const std::lock_guard lock(mutex_);
  Counter& counter = CounterOf(sequence);
  counter.position = counter.ahead = position;
  counter.moves = ++counter.covered;  // Nothing that was stored covers this move.
  changed_.insert(sequence.counter);
}

SequenceCounters::Reading SequenceCounters::Read(const SequenceDefinition& sequence) const {
  const std::lock_guard lock(mutex_);
  const auto found = counters_.find(sequence.counter);
  if (found == counters_.end()) return {sequence.origin};
  return {found->second.position, found->second.covered - found->second.moves};
}

std::optional<uint64_t> SequenceCounters::AwaitsStoring(RelationId counter) const {
  const std::lock_guard lock(mutex_);
  const auto found = counters_.find(counter);
  if (found == counters_.end() || found->second.moves <= found->second.durable) return std::nullopt;
  return found->second.covered;
}

void SequenceCounters::NoteStored(RelationId counter, uint64_t mark) {
  const std::lock_guard lock(mutex_);
  if (const auto found = counters_.find(counter); found != counters_.end())
    found->second.durable = std::max(found->second.durable, mark);
}

bool SequenceCounters::ReleaseReserves() {
  const std::lock_guard lock(mutex_);
  for (auto& [id, counter] : counters_) {
    if (counter.ahead == counter.position) continue;
    counter.ahead = counter.position;
    counter.moves = counter.covered;
    changed_.insert(id);
  }
  return !changed_.empty();
}

void SequenceCounters::Forget(RelationId counter) {
  const std::lock_guard lock(mutex_);
  if (counters_.erase(counter) > 0) changed_.insert(counter);
}

void SequenceCounters::Stage() {
  std::map<RelationId, std::string> records;
  {
    // Staging may wait for the disk, and writers should not.
    const std::lock_guard lock(mutex_);
    for (const RelationId id : std::exchange(changed_, {})) {
      std::string& record = records[id];
      const auto counter = counters_.find(id);
      if (counter == counters_.end()) continue;
      AppendVarint(static_cast<uint64_t>(counter->second.ahead.value), record);
      AppendVarint(counter->second.ahead.is_called ? 1 : 0, record);
    }
  }
  for (const auto& [id, record] : records) {
    if (record.empty()) {
      StageRecordRemoval(store_, kSequencesKeyspace, id);
    } else {
      StageRecord(store_, kSequencesKeyspace, id, record);
    }
  }
}

}  // namespace freshet
