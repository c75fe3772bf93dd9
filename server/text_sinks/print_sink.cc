#include "server/text_sinks/print_sink.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

#include "server/connectors/options.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

void AppendPrinted(const Column& column, size_t row, std::string& out) {
  if (column.IsNull(row)) {
    out += "null";
  } else if (column.type().id == TypeId::kBool) {
    out += column.values<bool>()[row] ? "true" : "false";
  } else {
    AppendText(column, row, out);
  }
}

class PrintWriter final : public SinkWriter {
 public:
  PrintWriter(std::string prefix, std::FILE* stream)
      : prefix_(std::move(prefix)), stream_(stream) {}

  std::optional<Epoch> StoredPosition() override { return std::nullopt; }

  void Write(const SinkBatch& batch, Refusals& /*refusals*/) override {
    constexpr std::array kMarks = {"+I[", "-D[", "-U[", "+U["};  // By RowChange.
    std::string lines;
    std::string line;
    for (size_t row = 0; row < batch.rows.size(); ++row) {
      line = prefix_ + kMarks.at(static_cast<size_t>(batch.changes[row]));
      for (const Column& column : batch.rows.columns) {
        if (&column != batch.rows.columns.data()) line += ", ";
        AppendPrinted(column, row, line);
      }
      // A value must not start a line of its own, or speak to a terminal.
      std::ranges::replace_if(
          line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
      lines.append(line).append("]\n");
    }
    if (std::fwrite(lines.data(), 1, lines.size(), stream_) < lines.size() ||
        std::fflush(stream_) != 0)
      throw SqlError(SqlState::kIoError, "could not write to the server's output");
    bytes_ += lines.size();
  }

  uint64_t Commit(Epoch /*position*/) override { return std::exchange(bytes_, 0); }

 private:
  std::string prefix_;
  std::FILE* stream_;
  uint64_t bytes_ = 0;
};

class PrintSink final : public SinkTarget {
 public:
  explicit PrintSink(const Relation& sink)
      : identifier_(TextOption(sink.options, "print-identifier")),
        uses_stderr_(BooleanOption(sink.options, "standard-error").value_or(false)) {
    RefuseUnknownOptions(
        sink.options, std::vector<std::string>{"connector", "print-identifier", "standard-error"});
  }

  SinkHabits habits() const override { return {}; }
  void Prepare(Relation& /*sink*/, const CancelToken& /*cancel*/) override {}

  std::unique_ptr<SinkWriter> Open(const CancelToken& /*cancel*/) override {
    return std::make_unique<PrintWriter>(identifier_ ? *identifier_ + "> " : "",
                                         uses_stderr_ ? stderr : stdout);
  }

 private:
  std::optional<std::string> identifier_;
  bool uses_stderr_;
};

}  // namespace

std::unique_ptr<SinkTarget> MakePrintSink(const Relation& sink) {
  return std::make_unique<PrintSink>(sink);
}

}  // namespace freshet
