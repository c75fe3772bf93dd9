#include "server/files/file_connector.h"

#include <algorithm>
#include <iterator>

#include "server/files/file_reader.h"
#include "server/files/file_records.h"
#include "server/files/file_survey.h"
#include "server/files/file_text.h"
#include "server/files/sample_check.h"
#include "server/messages/describe.h"
#include "wire/formats/inference.h"

namespace freshet {
namespace {

constexpr size_t kLeastSampleBytes = size_t{64} << 10;  // These two are of one file.
constexpr size_t kMostSampleBytes = size_t{1} << 20;
constexpr size_t kAllSamplesBytes = size_t{16} << 20;

size_t SampleBytes(size_t files) {
  return std::clamp(kAllSamplesBytes / files, kLeastSampleBytes, kMostSampleBytes);
}

// The samples of the files that are written as the first with a header or a record is, together.
FileSample PooledSample(const FileOptions& options, const FileAccess& access,
                        const CancelToken& cancel) {
  const std::vector<FoundFile> files = access.Find(options.path);
  const size_t bytes = SampleBytes(files.size());
  FileSample pool;
  size_t pooled_bytes = 0;
  for (const FoundFile& found : files) {
    if (pooled_bytes >= kAllSamplesBytes) break;
    FileSample sample = SurveyFile(found, options, access, bytes, cancel);
    pooled_bytes += std::min(bytes, static_cast<size_t>(sample.file.size));
    if (pool.header.empty() && pool.records.empty()) {
      pool = std::move(sample);
    } else if (sample.header == pool.header && sample.file.delimiter == pool.file.delimiter) {
      std::ranges::move(sample.records, std::back_inserter(pool.records));
    }
  }
  if (!pool.header.empty() || !pool.records.empty()) return pool;
  throw SqlError(SqlState::kIndeterminateDatatype,
                 "could not infer the columns: there are no records yet")
      .WithHint("List the columns in place of *.");
}

std::vector<MessageField> InferFileFields(const FileOptions& options, const FileAccess& access,
                                          const CancelToken& cancel) {
  if (options.encoding == MessageEncoding::kText) return {{"value", TypeId::kText}};
  const FileSample sample = PooledSample(options, access, cancel);
  if (options.is_json()) return InferJsonFields(sample.records);
  CheckHeaderIsNoRow(sample, options);
  CsvOptions csv = CsvOptionsOfFile(options, sample.file);
  csv.header = sample.header;
  return InferCsvFields(sample.records, csv);
}

void CheckFileInclusions(const Relation& source) {
  for (const ColumnDefinition& column : source.columns) {
    if (!column.included || column.hidden) continue;
    const MessagePart part = column.included->part;
    if (part == MessagePart::kPartition || part == MessagePart::kOffset) continue;
    throw SqlError(SqlState::kFeatureNotSupported,
                   "files have no keys, timestamps or headers to include")
        .WithHint("INCLUDE can give a record's partition and offset.");
  }
}

}  // namespace

UpstreamShape FileConnector::Describe(const Relation& source, const CancelToken& cancel) {
  std::vector<MessageField> fields = InferFileFields(ParseFileOptions(source), access_, cancel);
  UpstreamShape shape;
  shape.columns.reserve(fields.size());
  for (MessageField& field : fields)
    shape.columns.push_back({.name = std::move(field.name), .type = field.type});
  return shape;
}

void FileConnector::Prepare(Relation& source, const CancelToken& cancel) {
  const FileOptions options = ParseFileOptionsAndFields(source);
  CheckFileInclusions(source);
  CheckMessageColumns(source);
  const std::vector<FoundFile> files = access_.Find(options.path);
  std::vector<ListedFile> listed;
  listed.reserve(files.size());
  for (const FoundFile& found : files) {
    FileSample sample = SurveyFile(found, options, access_, SampleBytes(files.size()), cancel);
    if (!options.is_stated_whole) CheckSample(sample, options);
    source.start[static_cast<int32_t>(listed.size())] = 0;
    listed.push_back(std::move(sample.file));
  }
  StoreFiles(listed, source.feed);
}

OffsetRange FileConnector::Bounds(const Relation& source, const CancelToken& cancel) {
  OffsetRange range{.first = source.start};
  for (const ListedFile& listed : LoadFiles(source.feed)) {
    cancel.ThrowIfCancelled();
    const OpenFile file = Reopen(listed, access_);
    const auto partition = static_cast<int32_t>(range.end.size());
    range.end[partition] =
        file.size == listed.size ? listed.text_size : MeasureText(listed, file, cancel);
  }
  return range;
}

std::unique_ptr<SourceReader> FileConnector::Open(const RelationPtr& source, const Offsets& from,
                                                  const std::vector<uint32_t>& columns,
                                                  std::function<void()> ready) {
  return OpenFileReader({source, from, columns}, access_, budget_, reaper_, std::move(ready));
}

}  // namespace freshet
