#include "sql/dataflow/window_results.h"

#include <algorithm>
#include <utility>

#include "storage/store/bag.h"

namespace freshet {
namespace {

// These are stored.
constexpr char kComputed = 0;
constexpr char kFailed = 1;

// What a copy of a row takes beside its bytes, from its page's entry to its outcome.
constexpr size_t kWorkingBytesPerRow = 256;

std::string_view MakeOutcome(char tag, std::string_view bytes, Arena& arena) {
  char* outcome = arena.Allocate(1 + bytes.size());
  outcome[0] = tag;
  std::ranges::copy(bytes, outcome + 1);
  return {outcome, 1 + bytes.size()};
}

void AppendRuns(std::span<const std::string_view> outcomes, std::string& bag) {
  for (size_t first = 0, end = 0; first < outcomes.size(); first = end) {
    while (end < outcomes.size() && outcomes[end] == outcomes[first]) ++end;
    storage::AppendToBag(outcomes[first], static_cast<int64_t>(end - first), bag);
  }
}

size_t ArrayBytes(std::span<const Column> columns) {
  size_t bytes = 0;
  for (const Column& column : columns) {
    if (column.type().id != TypeId::kArray) continue;
    for (const std::string_view array : column.values<std::string_view>()) bytes += array.size();
  }
  return bytes;
}

}  // namespace

WindowResults::WindowResults(const Plan& plan, const Window& window, const JobContext& context,
                             FailedRows& failed, Outlet outlet)
    : window_(window),
      input_types_(plan.inputs[0].types),
      result_types_(std::span(plan.types).subspan(input_types_.size())),
      treats_copies_alike_(TreatsCopiesAlike(window)),
      most_bytes_(MostWindowBytes(&context.budget)),
      failed_(failed),
      outlet_(outlet) {}

void WindowResults::BeginSegment(PagedRows& rows, Surroundings surroundings) {
  EndSegment();
  partition_ = &rows;
  const auto begin = static_cast<uint32_t>(rows_.size());
  segments_.push_back({begin, begin});
  surroundings_.push_back(std::move(surroundings));
}

void WindowResults::EndSegment() {
  if (segments_.empty()) return;
  segments_.back().end = static_cast<uint32_t>(rows_.size());
  if (segments_.back().size() > 0) return;
  segments_.pop_back();
  surroundings_.pop_back();
}

void WindowResults::Add(Page& page, PageEntry& entry, bool is_wanted) {
  const auto first = static_cast<uint32_t>(rows_.size());
  for (int64_t copies = 0; copies < entry.weight; copies += weights_.back()) {
    weights_.push_back(treats_copies_alike_ ? entry.weight : 1);
    rows_.push_back(entry.key.row());
    order_keys_.push_back(entry.key.order());
    bytes_ += 2 * entry.key.bytes.size() + kWorkingBytesPerRow;
    if (bytes_ > most_bytes_) ThrowWindowTooLarge(most_bytes_);
  }
  const RowSpan copies{first, static_cast<uint32_t>(rows_.size())};
  if (is_wanted) wanted_.push_back({partition_, &page, &entry, copies});
}

bool WindowResults::IsFull() const {
  return std::max(rows_.size(), wanted_.size()) >= kBatchRows || bytes_ > 4 * kBatchBytes;
}

std::vector<std::string_view> WindowResults::ComputeOutcomes(Arena& arena) {
  std::vector<std::string_view> outcomes(rows_.size());
  if (rows_.empty()) return outcomes;
  const OrderedRows rows(DecodeRows(rows_, input_types_), order_keys_, segments_, weights_);
  RowErrors errors;
  const std::vector<Column> results =
      ComputeWindow(window_, {rows, surroundings_, most_bytes_}, errors);
  if (ArrayBytes(results) > most_bytes_) ThrowWindowTooLarge(most_bytes_);
  for (const auto& [row, error] : errors) {
    if (outcomes[row].empty()) outcomes[row] = MakeOutcome(kFailed, error.message(), arena);
  }
  const ByteRows encoded = EncodeRows(results, rows_.size());
  for (size_t row = 0; row < outcomes.size(); ++row) {
    if (outcomes[row].empty()) outcomes[row] = MakeOutcome(kComputed, encoded[row], arena);
  }
  return outcomes;
}

void WindowResults::Compute() {
  EndSegment();
  Arena arena;
  const std::vector<std::string_view> outcomes = ComputeOutcomes(arena);
  std::vector<Difference> differences;
  size_t difference_bytes = 0;
  std::string bag;
  for (const auto& [rows, page, entry, copies] : wanted_) {
    bag.clear();
    if (copies.size() == 1) {
      storage::AppendToBag(outcomes[copies.begin], entry->weight, bag);
    } else {
      AppendRuns(std::span(outcomes).subspan(copies.begin, copies.size()), bag);
    }
    if (bag == entry->results) continue;
    const std::string_view old_results = std::exchange(entry->results, rows->Keep(bag));
    page->changed = true;

    storage::ForEachInBag(old_results, [&](std::string_view outcome, int64_t weight) {
      storage::AppendToBag(outcome, -weight, bag);
    });
    storage::ConsolidateBag(bag);
    const std::string_view row = entry->key.row();
    storage::ForEachInBag(arena.Copy(bag), [&](std::string_view outcome, int64_t weight) {
      differences.push_back({row, outcome, weight});
      difference_bytes += row.size() + outcome.size();
      if (differences.size() < kBatchRows && difference_bytes < kBatchBytes) return;
      Emit(std::exchange(differences, {}));
      difference_bytes = 0;
    });
  }
  Emit(differences);

  segments_ = std::vector<RowSpan>();
  surroundings_ = std::vector<Surroundings>();
  rows_ = std::vector<std::string_view>();
  order_keys_ = std::vector<std::string_view>();
  weights_ = std::vector<int64_t>();
  wanted_ = std::vector<Wanted>();
  bytes_ = 0;
}

void WindowResults::Emit(std::span<const Difference> differences) {
  std::vector<std::string_view> rows;
  std::vector<std::string_view> results;
  Batch batch;
  for (const auto& [row, outcome, weight] : differences) {
    if (outcome[0] == kComputed) {
      rows.push_back(row);
      results.push_back(outcome.substr(1));
      batch.weights.push_back(weight);
    } else {
      // The list of failed rows keeps an error's message, and not its code.
      const SqlError error(SqlState::kDataException, std::string(outcome.substr(1)));
      failed_.Add({DecodeRows({&row, 1}, input_types_), {weight}}, {{0, error}});
    }
  }
  if (batch.empty()) return;
  batch.columns = DecodeRows(rows, input_types_);
  for (Column& column : DecodeRows(results, result_types_))
    batch.columns.push_back(std::move(column));
  outlet_.Emit(batch);
}

}  // namespace freshet
