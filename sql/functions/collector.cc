#include "sql/functions/collector.h"

#include <algorithm>

#include "sql/functions/accumulators.h"
#include "sql/types/array.h"

namespace freshet {
namespace {

struct Entry {
  std::string_view key;
  uint64_t weight;
  Cell cell;
};

void AppendEntry(const Entry& entry, std::string& out) {
  AppendSized(entry.key, out);
  AppendVarint(entry.weight, out);
  out += static_cast<char>(entry.cell.has_value());
  if (entry.cell) AppendSized(*entry.cell, out);
}

void ReadEntries(std::string_view bytes, std::vector<Entry>& entries) {
  entries.clear();
  for (const char* in = bytes.data(); in != bytes.data() + bytes.size();) {
    Entry& entry = entries.emplace_back();
    entry.key = ReadSized(in);
    entry.weight = ReadVarint(in);
    if (*in++ != 0) entry.cell = ReadSized(in);
  }
}

}  // namespace

void Collector::UpdateInOrder(std::span<const uint32_t> groups, const Column& argument,
                              std::span<const int64_t> weights, const ByteRows& keys) {
  std::string scratch;
  for (size_t row = 0; row < groups.size(); ++row) {
    if (weights[row] <= 0) continue;
    std::string& entries = entries_[groups[row]];
    entry_bytes_ -= entries.size();
    AppendEntry({keys.size() == 0 ? std::string_view("") : keys[row],
                 static_cast<uint64_t>(weights[row]), CellAt(argument, row, scratch)},
                entries);
    entry_bytes_ += entries.size();
  }
}

void Collector::Update(std::span<const uint32_t> groups, const Column& argument,
                       std::span<const int64_t> weights) {
  UpdateInOrder(groups, argument, weights, ByteRows());
}

Column Collector::Results(std::span<const uint32_t> groups, RowErrors* errors) const {
  std::vector<Entry> entries;
  CellListBuilder elements;
  return CollectResults(result_, groups, errors, [&](uint32_t group, ColumnBuilder& out) {
    ReadEntries(entries_[group], entries);
    if (entries.empty()) return out.AppendNull();
    if (!entries[0].key.empty()) std::ranges::stable_sort(entries, {}, &Entry::key);
    elements.Clear();
    for (const Entry& entry : entries) {
      for (uint64_t i = 0; i < entry.weight; ++i) elements.Add(entry.cell);
    }
    out.Append(MakeArray(elements, out.arena()));
  });
}

void Collector::Save(std::span<const uint32_t> groups, std::span<std::string> outs) const {
  for (size_t i = 0; i < groups.size(); ++i) AppendSized(entries_[groups[i]], outs[i]);
}

void Collector::Load(std::span<const uint32_t> groups, std::span<const char*> ins) {
  for (size_t i = 0; i < groups.size(); ++i) {
    std::string& entries = entries_[groups[i]];
    entry_bytes_ -= entries.size();
    entries = ReadSized(ins[i]);
    entry_bytes_ += entries.size();
  }
}

}  // namespace freshet
