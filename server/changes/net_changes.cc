#include "server/changes/net_changes.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace freshet {
namespace {

constexpr int kPartBits = 5;
constexpr size_t kParts = size_t{1} << kPartBits;
constexpr int kMaxDepth = 6;  // The hash table needs the other half of the hash.

size_t MemoryLimit(const MemoryBudget& budget) {
  if (budget.IsOver(MemoryUse::kQueries)) return 2 * kBatchBytes;
  return std::clamp(budget.Share(MemoryUse::kQueries) / 8, 2 * kBatchBytes, 64 * kBatchBytes);
}

}  // namespace

NetChanges::NetChanges(const NetShape& shape, MemoryBudget& budget,
                       const std::filesystem::path& scratch)
    : shape_(shape), budget_(budget), scratch_(scratch), memory_(budget, MemoryUse::kQueries) {}

void NetChanges::Add(const Batch& changes) {
  const HashedKeys rows(EncodeRows(changes.columns, changes.size()));
  const std::vector<uint32_t> numbers = rows_.Insert(rows, AllRows(changes.size()));
  weights_.resize(rows_.size());
  for (size_t row = 0; row < numbers.size(); ++row) weights_[numbers[row]] += changes.weights[row];
  memory_.Resize(rows_.bytes() + weights_.capacity() * sizeof(int64_t));
  if (memory_.bytes() > MemoryLimit(budget_) && depth_ < kMaxDepth) Spill();
}

std::vector<uint32_t> NetChanges::Survivors() const {
  std::vector<uint32_t> numbers = AllRows(weights_.size());
  std::erase_if(numbers, [this](uint32_t number) { return weights_[number] == 0; });
  return numbers;
}

size_t NetChanges::BatchLength(std::span<const uint32_t> numbers) const {
  size_t length = 0;
  for (size_t bytes = 0; length < std::min(numbers.size(), kBatchRows) && bytes < kBatchBytes;)
    bytes += rows_.key(numbers[length++]).size();
  return length;
}

Batch NetChanges::Decode(std::span<const uint32_t> numbers) const {
  Batch batch;
  std::vector<std::string_view> rows;
  rows.reserve(numbers.size());
  batch.weights.reserve(numbers.size());
  for (const uint32_t number : numbers) {
    rows.push_back(rows_.key(number));
    batch.weights.push_back(weights_[number]);
  }
  batch.columns = DecodeRows(rows, shape_.types);
  return batch;
}

// By a row's number, that of its key in `keys`.
std::vector<uint32_t> NetChanges::NumberKeys(std::span<const uint32_t> numbers,
                                             KeyIndex& keys) const {
  std::vector<uint32_t> key_numbers(weights_.size());
  while (!numbers.empty()) {
    const std::span<const uint32_t> some = numbers.first(BatchLength(numbers));
    const std::vector<uint32_t> found =
        keys.Insert(HashedKeys(Decode(some), shape_.key), AllRows(some.size()));
    for (size_t i = 0; i < some.size(); ++i) key_numbers[some[i]] = found[i];
    numbers = numbers.subspan(some.size());
  }
  return key_numbers;
}

void NetChanges::Spill() {
  const std::vector<uint32_t> survivors = Survivors();
  KeyIndex keys;
  const bool has_key = !shape_.key.empty();
  const std::vector<uint32_t> key_numbers =
      has_key ? NumberKeys(survivors, keys) : std::vector<uint32_t>();
  std::vector<std::vector<uint32_t>> members(kParts);
  for (const uint32_t number : survivors) {
    const uint64_t hash = HashBytes(has_key ? keys.key(key_numbers[number]) : rows_.key(number));
    members[(hash >> (64 - kPartBits * (depth_ + 1))) % kParts].push_back(number);
  }

  if (!file_) file_.emplace(scratch_);
  parts_.resize(kParts);
  for (size_t part = 0; part < kParts; ++part) {
    for (std::span<const uint32_t> left = members[part]; !left.empty();) {
      const size_t length = BatchLength(left);
      parts_[part].push_back(file_->Append(EncodeChunk(Decode(left.first(length)))));
      left = left.subspan(length);
    }
  }
  rows_ = KeyIndex();
  weights_ = std::vector<int64_t>();
  memory_.Resize(0);
}

void NetChanges::Arrange() {
  order_ = Survivors();
  const auto is_retraction = [this](uint32_t number) { return weights_[number] < 0; };
  std::ranges::stable_partition(order_, is_retraction);
  if (shape_.key.empty()) return;
  KeyIndex keys;
  key_numbers_ = NumberKeys(order_, keys);
  std::ranges::stable_sort(order_, {}, [this](uint32_t number) { return key_numbers_[number]; });
}

std::optional<Batch> NetChanges::Next() {
  if (!std::exchange(is_read_, true)) file_ ? Spill() : Arrange();
  if (file_) return NextSpilled();
  const std::span<const uint32_t> left = std::span(order_).subspan(given_);
  if (left.empty()) return std::nullopt;
  size_t length = BatchLength(left);
  while (!shape_.key.empty() && length < left.size() &&
         key_numbers_[left[length]] == key_numbers_[left[length - 1]])
    ++length;
  given_ += length;
  return Decode(left.first(length));
}

std::optional<Batch> NetChanges::NextSpilled() {
  const std::vector<uint32_t> columns = AllRows(shape_.types.size());
  while (true) {
    if (std::optional<Batch> batch = part_ ? part_->Next() : std::nullopt) return batch;
    if (parts_.empty()) return std::nullopt;
    part_ = std::make_unique<NetChanges>(shape_, budget_, scratch_);
    part_->depth_ = depth_ + 1;
    for (const ScratchFile::Extent extent : parts_.back())
      part_->Add(DecodeChunk(file_->Read(extent), shape_.types, columns));
    parts_.pop_back();
  }
}

}  // namespace freshet
