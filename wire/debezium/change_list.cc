#include "wire/debezium/change_list.h"

#include <fmt/core.h>

#include <utility>

#include "wire/formats/decoding.h"

namespace freshet {

ChangeOp ParseChangeOp(std::string_view op) {
  constexpr std::string_view kLetters = "rcudtm";  // In the order of ChangeOp.
  constexpr size_t kShownBytes = 32;
  const size_t index = op.size() == 1 ? kLetters.find(op[0]) : std::string_view::npos;
  if (index == std::string_view::npos) {
    throw SqlError(SqlState::kDataException,
                   fmt::format("the event's op \"{}\" is unknown", Excerpt(op, kShownBytes)));
  }
  return static_cast<ChangeOp>(index);
}

SqlError NotAChangeEvent() {
  return {SqlState::kDataException,
          "the message has no \"op\", so it is not a Debezium event; rows that were flattened are "
          "read with FORMAT UPSERT"};
}

SqlError NoRowAfter() { return {SqlState::kDataException, "the event has no row in \"after\""}; }

SqlError NoKeyToDelete() {
  return {SqlState::kDataException,
          "the delete has neither a readable key nor a row in \"before\""};
}

SqlError KeyLacksColumn(std::string_view column) {
  return {SqlState::kDataException,
          fmt::format("the delete's key has no value for \"{}\"; the table's primary key must be "
                      "that of the upstream table",
                      column)};
}

void ChangeList::AddDelete(std::optional<int64_t> lsn) {
  weights_.push_back(-1);
  delete_lsn_ = lsn;
}

void ChangeList::AddUpsert(bool replaces_key) {
  weights_.push_back(1);
  replaces_key_ = replaces_key;
}

void ChangeList::Keep(uint32_t column) {
  const auto row = static_cast<uint32_t>(size() - 1);
  kept_.push_back({.row = row, .column = column, .from_row = replaces_key_ ? row - 1 : row});
}

Upserts ChangeList::Finish(std::vector<Column> columns) {
  Upserts upserts{{std::move(columns), std::exchange(weights_, {})}, std::exchange(kept_, {})};
  weights_.reserve(upserts.rows.size());
  return upserts;
}

}  // namespace freshet
