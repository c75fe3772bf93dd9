// The streams that hold no rows: Filter, Project, Unnest, SpreadWindows, UnionAll and Limit.
#include <algorithm>
#include <utility>

#include "sql/dataflow/spread_windows.h"
#include "sql/dataflow/unnest.h"
#include "sql/query/row_buffer.h"
#include "sql/query/streams.h"

namespace freshet {
namespace {

class FilterStream final : public BatchStream {
 public:
  FilterStream(const Filter& filter, StreamPtr input, const EvalContext& context)
      : filter_(filter), input_(std::move(input)), context_(context) {}

  std::optional<Batch> Next() override {
    while (std::optional<Batch> batch = input_->Next()) {
      if (batch->empty()) continue;
      const std::vector<uint32_t> rows = SelectRows(filter_.predicate, *batch, context_);
      if (rows.size() == batch->size()) return batch;
      if (!rows.empty()) return batch->Take(rows);
    }
    return std::nullopt;
  }

 private:
  const Filter& filter_;
  StreamPtr input_;
  const EvalContext& context_;
};

class ProjectStream final : public BatchStream {
 public:
  ProjectStream(const Project& project, StreamPtr input, const EvalContext& context)
      : project_(project), input_(std::move(input)), context_(context) {}

  std::optional<Batch> Next() override {
    while (std::optional<Batch> batch = input_->Next()) {
      if (batch->empty()) continue;
      batch->columns = Evaluate(project_.exprs, *batch, context_);
      return batch;
    }
    return std::nullopt;
  }

 private:
  const Project& project_;
  StreamPtr input_;
  const EvalContext& context_;
};

// Makes any number of rows of each.
class ExpandStream final : public BatchStream {
 public:
  using Expand = StreamPtr (*)(const Plan&, Batch);

  ExpandStream(const Plan& plan, Expand expand, StreamPtr input)
      : plan_(plan), expand_(expand), input_(std::move(input)) {}

  std::optional<Batch> Next() override {
    while (true) {
      if (std::optional<Batch> rows = expanding_ ? expanding_->Next() : std::nullopt) return rows;
      std::optional<Batch> batch = input_->Next();
      if (!batch) return std::nullopt;
      expanding_ = expand_(plan_, std::move(*batch));
    }
  }

 private:
  const Plan& plan_;
  Expand expand_;
  StreamPtr input_;
  StreamPtr expanding_;
};

class UnionStream final : public BatchStream {
 public:
  UnionStream(const std::vector<Type>& types, std::vector<StreamPtr> inputs)
      : types_(types), inputs_(std::move(inputs)) {}

  std::optional<Batch> Next() override {
    for (; current_ < inputs_.size(); ++current_) {
      if (std::optional<Batch> batch = inputs_[current_]->Next()) {
        for (size_t i = 0; i < batch->columns.size(); ++i)
          batch->columns[i] = batch->columns[i].As(types_[i]);
        return batch;
      }
      inputs_[current_].reset();
    }
    return std::nullopt;
  }

 private:
  const std::vector<Type>& types_;
  std::vector<StreamPtr> inputs_;
  size_t current_ = 0;
};

class LimitStream final : public BatchStream {
 public:
  LimitStream(RowRange range, StreamPtr input) : range_(range), input_(std::move(input)) {}

  std::optional<Batch> Next() override {
    while (std::max(rows_read_, range_.first) < range_.end) {
      std::optional<Batch> batch = input_->Next();
      if (!batch) break;
      const uint64_t start = std::exchange(rows_read_, rows_read_ + batch->size());
      const uint64_t first = std::max(start, range_.first);
      const uint64_t end = std::min(rows_read_, range_.end);
      if (first >= end) continue;
      if (end - first == batch->size()) return batch;
      return batch->Take(RowsBetween(first - start, end - start));
    }
    return std::nullopt;
  }

 private:
  RowRange range_;
  StreamPtr input_;
  uint64_t rows_read_ = 0;
};

class LockingStream final : public BatchStream {
 public:
  LockingStream(const Limit& limit, uint64_t wanted_rows, StreamPtr input,
                const QueryContext& context)
      : limit_(limit), wanted_rows_(wanted_rows), input_(std::move(input)), context_(context) {}

  std::optional<Batch> Next() override {
    while (wanted_rows_ > 0) {
      if (next_row_ == batch_.size()) {
        std::optional<Batch> next = input_->Next();
        if (!next) break;
        batch_ = std::move(*next);
        next_row_ = 0;
      }
      const uint64_t first = next_row_;
      next_row_ += std::min<uint64_t>(wanted_rows_, batch_.size() - first);
      const Batch candidates = batch_.Take(RowsBetween(first, next_row_));
      const std::vector<uint32_t> locked = context_.lock_rows(limit_.locking, candidates);
      wanted_rows_ -= locked.size();
      if (!locked.empty()) return candidates.Take(locked);
    }
    return std::nullopt;
  }

 private:
  const Limit& limit_;
  uint64_t wanted_rows_;
  StreamPtr input_;
  const QueryContext& context_;
  Batch batch_;
  uint64_t next_row_ = 0;
};

}  // namespace

StreamPtr OpenFilter(const Filter& filter, StreamPtr input, const QueryContext& context) {
  return std::make_unique<FilterStream>(filter, std::move(input), context.eval);
}

StreamPtr OpenProject(const Project& project, StreamPtr input, const QueryContext& context) {
  return std::make_unique<ProjectStream>(project, std::move(input), context.eval);
}

StreamPtr OpenUnnest(const Plan& unnest, StreamPtr input) {
  return std::make_unique<ExpandStream>(unnest, UnnestBatch, std::move(input));
}

StreamPtr OpenSpread(const Plan& spread, StreamPtr input) {
  return std::make_unique<ExpandStream>(spread, SpreadBatch, std::move(input));
}

StreamPtr OpenUnionAll(const std::vector<Type>& types, std::vector<StreamPtr> inputs) {
  return std::make_unique<UnionStream>(types, std::move(inputs));
}

StreamPtr OpenLimit(RowRange range, StreamPtr input) {
  return std::make_unique<LimitStream>(range, std::move(input));
}

StreamPtr OpenLocking(const Limit& limit, uint64_t wanted_rows, StreamPtr input,
                      const QueryContext& context) {
  return std::make_unique<LockingStream>(limit, wanted_rows, std::move(input), context);
}

}  // namespace freshet
