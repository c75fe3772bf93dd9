#include "wire/formats/csv_encoder.h"

#include <utility>

#include "sql/types/session_zone.h"
#include "wire/copy/copy_encoder.h"
#include "wire/formats/csv_record.h"

namespace freshet {

CsvEncoder::CsvEncoder(std::span<const MessageField> fields, const CsvOptions& options) {
  CopyFormat format = CsvFormat(options);
  format.columns.reserve(fields.size());
  for (const MessageField& field : fields) format.columns.push_back({field.name, field.type});
  encoder_ = std::make_unique<CopyEncoder>(format);
  if (!fields.empty()) format.columns.front().force_quote = true;
  quoting_encoder_ = std::make_unique<CopyEncoder>(std::move(format));
}

CsvEncoder::~CsvEncoder() = default;

void CsvEncoder::Encode(const Batch& rows, size_t row, std::string& out) {
  const ZoneScope utc;
  std::string_view line = encoder_->Row(rows.columns, row);
  if (line.starts_with(kUtf8Mark)) line = quoting_encoder_->Row(rows.columns, row);
  out += line.substr(0, line.size() - 1);
}

}  // namespace freshet
