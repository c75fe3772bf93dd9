#include "server/messages/fault_list.h"

#include <algorithm>
#include <utility>

namespace freshet {
namespace {

constexpr size_t kRecordExcerptBytes = 1024;

// Later causes are left out once the message is so long.
constexpr size_t kEnoughCauseBytes = 2048;

}  // namespace

void FaultList::Add(const Message& message, uint32_t row, const DecodeFault& fault,
                    std::span<const uint32_t> columns, std::string_view prefix) {
  for (const uint32_t column : fault.misfit_columns) misfits_.push_back({row, columns[column]});

  const auto [entry, is_new] = records_.try_emplace(message.offset);
  BadRecord& bad = entry->second;
  bad.is_forgiven =
      (is_new || bad.is_forgiven) && fault.is_forgiven && fault.misfit_columns.empty();
  if (is_new) {
    bad.offset = message.offset;
    bad.record = Excerpt(message.value, kRecordExcerptBytes);
    bytes_ += sizeof bad + bad.record.size();
  }
  if (bad.message.size() >= kEnoughCauseBytes) return;
  if (!is_new) bad.message += "; ";
  bad.message.append(prefix).append(fault.message);
  bytes_ += fault.message.size();
}

void FaultList::MoveTo(SourceChunk& chunk, std::span<const uint32_t> columns) {
  std::ranges::stable_sort(misfits_, {}, &Misfit::row);
  for (const Misfit misfit : misfits_) {
    const auto place = std::ranges::find(columns, misfit.column);
    if (place != columns.end())
      chunk.misfits.push_back({misfit.row, static_cast<uint32_t>(place - columns.begin())});
  }
  chunk.bad_records.reserve(records_.size());
  for (auto& [offset, bad] : records_) chunk.bad_records.push_back(std::move(bad));
  *this = {};
}

}  // namespace freshet
