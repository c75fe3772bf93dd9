#include "sql/query/keyed_rows.h"

#include <utility>

#include "sql/dataflow/stored_rows.h"
#include "storage/store/bag.h"

namespace freshet {

bool HasWholeKey(const Scan& scan) {
  return scan.layout.arrangement == Arrangement::kKeyed && !scan.index &&
         scan.key_prefix.size() == scan.layout.key.size();
}

Batch FetchRows(const storage::KeyspaceView& rows, std::span<const std::string_view> keys,
                const Layout& layout, std::span<const uint32_t> wanted) {
  std::vector<std::string> bags(keys.size());
  rows.MultiGet(keys, [&](size_t index, std::string_view bag) { bags[index] = bag; });
  BagDecoder decoder;
  for (const std::string& bag : bags) decoder.Add(bag);
  return decoder.Finish(layout, wanted);
}

void BagDecoder::Add(std::string_view bag) {
  std::optional<std::string_view> previous;
  storage::ForEachInBag(bag, [&](std::string_view row, int64_t weight) {
    if (weight <= 0) return;
    // Copies of a row that came one at a time are entries of their own, and may be millions.
    if (previous == row) {
      weights_.back() += weight;
      return;
    }
    previous = row;
    bytes_.append(row);
    row_ends_.push_back(bytes_.size());
    weights_.push_back(weight);
  });
}

Batch BagDecoder::Finish(const Layout& layout, std::span<const uint32_t> wanted) {
  std::vector<std::string_view> rows;
  rows.reserve(row_ends_.size());
  size_t start = 0;
  for (const size_t end : row_ends_) {
    rows.emplace_back(bytes_.data() + start, end - start);
    start = end;
  }
  Batch batch{.columns = DecodeStoredRows(layout, rows, wanted),
              .weights = std::exchange(weights_, {})};
  bytes_.clear();
  row_ends_.clear();
  return batch;
}

}  // namespace freshet
