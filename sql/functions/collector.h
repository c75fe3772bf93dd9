// The accumulator of kCollect, for input that retracts nothing.
#pragma once

#include <string>
#include <vector>

#include "sql/functions/aggregate.h"
#include "sql/types/encoding.h"

namespace freshet {

class Collector final : public Accumulator {
 public:
  explicit Collector(Type element) : result_(ArrayType(element)) {}

  // Like Update, but the results are sorted by `keys`, and only then by arrival.
  void UpdateInOrder(std::span<const uint32_t> groups, const Column& argument,
                     std::span<const int64_t> weights, const ByteRows& keys);

  void Resize(size_t groups) override { entries_.resize(groups); }
  void Update(std::span<const uint32_t> groups, const Column& argument,
              std::span<const int64_t> weights) override;
  Column Results(std::span<const uint32_t> groups, RowErrors* errors) const override;
  void Save(std::span<const uint32_t> groups, std::span<std::string> outs) const override;
  void Load(std::span<const uint32_t> groups, std::span<const char*> ins) override;
  size_t bytes() const override { return entries_.capacity() * sizeof(std::string) + entry_bytes_; }

 private:
  Type result_;
  std::vector<std::string> entries_;  // By group: a key, a weight and a cell for each row.
  size_t entry_bytes_ = 0;
};

}  // namespace freshet
