#include "server/session/copy.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/statement/refused_row.h"

namespace freshet {
namespace {

// The first bytes are read as they come, so that a wrong file is refused at once.
constexpr size_t kEagerBytes = size_t{16} << 10;
constexpr size_t kGatheredBytes = size_t{512} << 10;

pg::Format WireFormat(const CopyFormat& format) {
  return format.is_binary() ? pg::Format::kBinary : pg::Format::kText;
}

}  // namespace

std::unique_ptr<CopyEncoder> BeginCopyOut(CopyFormat format, pg::BackendWriter& writer) {
  writer.CopyOutResponse(WireFormat(format), format.columns.size());
  auto encoder = std::make_unique<CopyEncoder>(std::move(format));
  if (const std::string_view header = encoder->Header(); !header.empty()) writer.CopyData(header);
  return encoder;
}

void EndCopyOut(CopyEncoder& encoder, pg::BackendWriter& writer) {
  if (const std::string_view trailer = encoder.Trailer(); !trailer.empty())
    writer.CopyData(trailer);
  writer.CopyDone();
}

size_t CopyOut(BatchStream& rows, CopyFormat format, ClientOutput& output,
               const CancelToken& cancel) {
  pg::BackendWriter& writer = output.writer();
  const std::unique_ptr<CopyEncoder> encoder = BeginCopyOut(std::move(format), writer);
  size_t count = 0;
  while (const std::optional<Batch> batch = rows.Next()) {
    for (size_t row = 0; row < batch->size(); ++row) {
      writer.CopyData(encoder->Row(batch->columns, row));
      if (!output.full()) continue;
      output.Send();
      cancel.ThrowIfCancelled();
    }
    count += batch->size();
  }
  EndCopyOut(*encoder, writer);
  return count;
}

CopyIn::CopyIn(std::unique_ptr<RowSink> sink, CopyFormat format, const std::string& table,
               ClientOutput& output, MemoryBudget& budget)
    : sink_(std::move(sink)),
      name_("COPY " + table),
      output_(output),
      memory_(budget, MemoryUse::kQueries) {
  const pg::Format wire_format = WireFormat(format);
  const size_t columns = format.columns.size();
  const auto make_decoder = format.is_binary() ? NewBinaryDecoder : NewDelimitedDecoder;
  decoder_ = make_decoder(std::move(format), name_);
  output.writer().CopyInResponse(wire_format, columns);
}

bool CopyIn::TryGather(std::string_view bytes) {
  if (loaded_bytes_ < kEagerBytes || gathered_bytes_ + bytes.size() > kGatheredBytes) return false;
  decoder_->Append(bytes);
  gathered_bytes_ += bytes.size();
  return true;
}

void CopyIn::Load(std::string_view bytes) {
  decoder_->Append(bytes);
  loaded_bytes_ += std::exchange(gathered_bytes_, 0) + bytes.size();
  const auto warn = [this](const SqlError& warning) { output_.Warn(warning); };
  while (const std::optional<Batch> rows = decoder_->Next(warn)) Insert(*rows);
  if (memory_.TryResize(decoder_->bytes())) return;
  throw AtNextLine(
      SqlError(SqlState::kOutOfMemory, "out of memory")
          .WithDetail(fmt::format("The data that waits for its row to end takes {} MB.",
                                  decoder_->bytes() >> 20))
          .WithHint("A quote that is never closed makes the rest of a file one row."));
}

size_t CopyIn::Finish() {
  decoder_->AppendEnd();
  Load({});
  return sink_->Finish();
}

SqlError CopyIn::AtNextLine(SqlError error) const {
  return std::move(error).WithContext(decoder_->PlaceOfNext());
}

void CopyIn::Insert(const Batch& rows) {
  try {
    sink_->Add(rows);
  } catch (const RefusedRow& error) {
    const auto is_null = [&error](const Column& column) { return column.IsNull(error.row()); };
    const bool is_empty = rows.columns.size() > 1 && std::ranges::all_of(rows.columns, is_null);
    std::string hint =
        is_empty ? "The line has no values, like an empty row of a spreadsheet. Remove it."
                 : error.hint();
    const bool with_text = error.state() != SqlState::kUniqueViolation;
    throw SqlError(error)
        .WithHint(std::move(hint))
        .WithContext(decoder_->PlaceOfRow(error.row(), with_text));
  } catch (const SqlError& error) {
    throw SqlError(error).WithContext(name_);
  }
}

}  // namespace freshet
