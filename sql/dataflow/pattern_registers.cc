#include "sql/dataflow/pattern_registers.h"

#include "sql/dataflow/key_index.h"
#include "sql/dataflow/stored_cell.h"

namespace freshet {
namespace {

// Returns false if the register stays as it is.
bool RememberValue(const PatternTerm& term, std::string_view held, Cell value, std::string& out) {
  const char* in = held.data();
  const uint64_t count = ReadVarint(in);
  const bool is_full = count > term.offset;
  if (is_full && term.kind == TermKind::kFirst) return false;
  if (is_full) ReadStoredCell(in);
  out.clear();
  AppendVarint(is_full ? count : count + 1, out);
  out.append(in, held.data() + held.size());
  if (term.kind == TermKind::kLast || count == term.offset) AppendStoredCell(value, out);
  return true;
}

}  // namespace

std::string PatternRegisters::Initial(std::span<const PatternTerm> terms) {
  std::string stored;
  for (const PatternTerm& term : terms) {
    std::string empty;
    if (term.kind == TermKind::kAggregate) {
      const auto accumulator = MakeAccumulator(term.aggregate, term.argument);
      accumulator->Resize(1);
      accumulator->Save(AllRows(1), {&empty, 1});
    } else {
      AppendVarint(0, empty);
    }
    AppendSized(empty, stored);
  }
  return stored;
}

void PatternRegisters::Clear() {
  size_ = 0;
  cells_.clear();
  updated_ = Arena();
}

void PatternRegisters::Add(std::string_view stored) {
  const char* in = stored.data();
  for (size_t term = 0; term < terms_.size(); ++term) cells_.push_back(ReadSized(in));
  ++size_;
}

std::unique_ptr<Accumulator> PatternRegisters::Load(uint32_t term,
                                                    std::span<const uint32_t> all) const {
  auto accumulator = MakeAccumulator(terms_[term].aggregate, terms_[term].argument);
  accumulator->Resize(size_);
  std::vector<const char*> saved(size_);
  for (size_t match = 0; match < size_; ++match) saved[match] = at(match, term).data();
  accumulator->Load(all, saved);
  return accumulator;
}

void PatternRegisters::Accumulate(uint32_t term, const Column& values, const Column* filter,
                                  std::span<const uint32_t> rows) {
  std::vector<uint32_t> matches = AllRows(size_);
  const auto accumulator = Load(term, matches);
  std::vector<uint32_t> passing;
  if (filter != nullptr) {
    std::erase_if(matches, [&](uint32_t match) { return !filter->values<bool>()[rows[match]]; });
    for (const uint32_t match : matches) passing.push_back(rows[match]);
    rows = passing;
  }
  accumulator->Update(matches, values.Take(rows), std::vector<int64_t>(rows.size(), 1));
  std::vector<std::string> saved(matches.size());
  accumulator->Save(matches, saved);
  for (size_t i = 0; i < matches.size(); ++i) at(matches[i], term) = updated_.Copy(saved[i]);
}

void PatternRegisters::Update(uint32_t term, const Column& values, const Column* filter,
                              std::span<const uint32_t> rows) {
  if (terms_[term].kind == TermKind::kAggregate) return Accumulate(term, values, filter, rows);
  std::string scratch;
  std::string updated;
  for (size_t match = 0; match < size_; ++match) {
    if (RememberValue(terms_[term], at(match, term), CellAt(values, rows[match], scratch), updated))
      at(match, term) = updated_.Copy(updated);
  }
}

Column PatternRegisters::Read(uint32_t term, RowErrors& errors) const {
  const PatternTerm& own = terms_[term];
  if (own.kind == TermKind::kAggregate) {
    const std::vector<uint32_t> all = AllRows(size_);
    return Load(term, all)->Results(all, &errors);
  }
  ColumnBuilder values(own.result, size_);
  for (size_t match = 0; match < size_; ++match) {
    const char* in = at(match, term).data();
    const bool has_value = ReadVarint(in) > own.offset;
    AppendCell(has_value ? ReadStoredCell(in) : Cell(), values);
  }
  return values.Finish();
}

void PatternRegisters::Store(size_t match, size_t first, size_t end, std::string& out) const {
  for (size_t term = first; term < end; ++term) AppendSized(at(match, term), out);
}

}  // namespace freshet
