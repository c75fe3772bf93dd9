#include "sql/query/join_table.h"

namespace freshet {
namespace {

HashedKeys KeysOf(const Batch& batch, std::span<const uint32_t> key_columns) {
  return {batch, key_columns};
}

}  // namespace

void JoinTable::Add(const Batch& batch, std::span<const uint32_t> key_columns,
                    std::span<const uint32_t> matchable) {
  const std::vector<uint32_t> keys = index_.Insert(KeysOf(batch, key_columns), matchable);
  chains_.resize(index_.size());
  const auto first = static_cast<uint32_t>(buffer_.size());
  buffer_.Append(batch);
  next_.resize(buffer_.size(), kNoRow);
  for (size_t i = 0; i < keys.size(); ++i) {
    Chain& chain = chains_[keys[i]];
    uint32_t& link = chain.first == kNoRow ? chain.first : next_[chain.last];
    link = first + matchable[i];
    chain.last = link;
  }
}

std::vector<uint32_t> JoinTable::FirstMatches(const Batch& probe,
                                              std::span<const uint32_t> key_columns) const {
  std::vector<uint32_t> matches = index_.Find(KeysOf(probe, key_columns), AllRows(probe.size()));
  for (uint32_t& match : matches)
    match = match == KeyIndex::kAbsent ? kNoRow : chains_[match].first;
  return matches;
}

size_t JoinTable::bytes() {
  return buffer_.bytes() + rows_.bytes() + index_.bytes() + chains_.capacity() * sizeof(Chain) +
         next_.capacity() * sizeof(uint32_t);
}

}  // namespace freshet
