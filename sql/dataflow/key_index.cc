#include "sql/dataflow/key_index.h"

#include "sql/types/byte_rows_writer.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace freshet {

ByteRows PackKeys(std::span<const std::string_view> keys) {
  ByteRowsWriter writer(keys.size(), 0);
  std::ranges::transform(keys, writer.slots().begin(), &std::string_view::size);
  char* bytes = writer.Allocate();
  for (size_t i = 0; i < keys.size(); ++i) {
    std::ranges::copy(keys[i], bytes + writer.slots()[i]);
    writer.slots()[i] += keys[i].size();
  }
  return writer.Finish();
}

uint64_t HashBytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

HashedKeys::HashedKeys(ByteRows encoded) : keys(std::move(encoded)), hashes(keys.size()) {
  for (size_t row = 0; row < hashes.size(); ++row) hashes[row] = HashBytes(keys[row]);
}

HashedKeys::HashedKeys(const Batch& rows, std::span<const uint32_t> columns)
    : HashedKeys(EncodeKeys(rows.Select(columns).columns, rows.size())) {}

size_t KeyIndex::bytes() const {
  return slots_.size() * sizeof(Slot) + keys_.capacity() * sizeof(std::string_view) +
         arena_.bytes();
}

size_t KeyIndex::Locate(std::string_view key, uint32_t hash) const {
  const size_t mask = slots_.size() - 1;
  for (size_t place = hash & mask;; place = (place + 1) & mask) {
    const Slot slot = slots_[place];
    if (slot.number == kAbsent || (slot.hash == hash && keys_[slot.number] == key)) return place;
  }
}

// A look-up reads a slot, then where its key is, then the key. Each is fetched a stage earlier.
void KeyIndex::Prefetch(const HashedKeys& keys, std::span<const uint32_t> rows,
                        size_t current) const {
  constexpr size_t kStage = 6;
  if (slots_.size() < kLeastPrefetchedSlots || current + 3 * kStage >= rows.size()) return;
  const auto slot_at = [&](size_t stage) -> const Slot& {
    return slots_[keys.hashes[rows[current + stage * kStage]] & (slots_.size() - 1)];
  };
  __builtin_prefetch(&slot_at(3));
  if (const uint32_t number = slot_at(2).number; number != kAbsent)
    __builtin_prefetch(&keys_[number]);
  if (const uint32_t number = slot_at(1).number; number != kAbsent)
    __builtin_prefetch(keys_[number].data());
}

void KeyIndex::Grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
  const size_t mask = slots_.size() - 1;
  for (const Slot slot : old) {
    if (slot.number == kAbsent) continue;
    size_t place = slot.hash & mask;
    while (slots_[place].number != kAbsent) place = (place + 1) & mask;
    slots_[place] = slot;
  }
}

uint32_t KeyIndex::Insert(std::string_view key, uint64_t hash) {
  Slot& slot = slots_[Locate(key, static_cast<uint32_t>(hash))];
  if (slot.number != kAbsent) return slot.number;
  const auto number = static_cast<uint32_t>(keys_.size());
  slot = {static_cast<uint32_t>(hash), number};
  keys_.push_back(arena_.Copy(key));
  if (2 * keys_.size() > slots_.size()) Grow();
  return number;
}

std::vector<uint32_t> KeyIndex::Insert(const HashedKeys& keys, std::span<const uint32_t> rows) {
  std::vector<uint32_t> numbers(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    Prefetch(keys, rows, i);
    numbers[i] = Insert(keys.keys[rows[i]], keys.hashes[rows[i]]);
  }
  return numbers;
}

std::vector<uint32_t> KeyIndex::Find(const HashedKeys& keys, std::span<const uint32_t> rows) const {
  std::vector<uint32_t> numbers(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    Prefetch(keys, rows, i);
    numbers[i] =
        slots_[Locate(keys.keys[rows[i]], static_cast<uint32_t>(keys.hashes[rows[i]]))].number;
  }
  return numbers;
}

std::vector<uint32_t> AllRows(size_t count) {
  std::vector<uint32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace freshet
