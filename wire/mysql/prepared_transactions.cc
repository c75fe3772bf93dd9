#include "wire/mysql/prepared_transactions.h"

#include <utility>

#include "wire/mysql/logged_statement.h"

namespace freshet::mysql {

bool PreparedTransactions::Keep(const Event& event) {
  const Control control =
      IsQuery(event.type) ? ParseControl(ParseQuery(event, scratch_).text) : Control();
  if (control.kind == Control::Kind::kXaStart ||
      (event.type == EventType::kGtid && ParseGroupStart(event).is_xa)) {
    open_.emplace();
    return false;
  }
  // It is logged without being prepared if it also wrote what cannot be rolled back, and a crash
  // can leave it without its end.
  if (control.kind == Control::Kind::kRollback || control.kind == Control::Kind::kXaRollback ||
      event.type == EventType::kFormatDescription)
    open_.reset();
  if (!open_) return false;
  if (event.type == EventType::kXaPrepare) {
    const std::string name = CommitsInOnePhase(event) ? "" : open_name_;
    Take(name);
    prepared_bytes_ += open_->bytes;
    prepared_[name] = *std::exchange(open_, {});
    return false;
  }
  if (control.kind == Control::Kind::kXaEnd) {
    open_name_ = control.name;
  } else {
    Add(event);
  }
  return true;
}

void PreparedTransactions::Add(const Event& event) {
  if (event.type == EventType::kTableMap) {
    const MappedTable table = ParseTableMap(event);
    open_->tables.insert({std::string(table.database), std::string(table.name)});
  }
  if (open_->is_too_large) return;
  open_->bytes += event.bytes.size();
  if (prepared_bytes_ + open_->bytes <= kMaxPreparedBytes) {
    open_->events.emplace_back(event.bytes);
  } else {
    *open_ = {.is_too_large = true, .tables = std::move(open_->tables)};
  }
}

std::optional<PreparedTransaction> PreparedTransactions::Take(std::string_view name) {
  auto node = prepared_.extract(std::string(name));
  if (!node) return std::nullopt;
  prepared_bytes_ -= node.mapped().bytes;
  return std::move(node.mapped());
}

void PreparedTransactions::Adopt(PreparedTransactions other) {
  for (auto& [name, transaction] : std::exchange(other.prepared_, {})) {
    const size_t bytes = transaction.bytes;
    if (prepared_.try_emplace(name, std::move(transaction)).second) prepared_bytes_ += bytes;
  }
}

}  // namespace freshet::mysql
