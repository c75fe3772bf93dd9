#include "wire/parquet/chunk_writer.h"

#include <fmt/core.h>
#include <zstd.h>

#include <bit>
#include <cstring>
#include <new>
#include <utility>

#include "wire/parquet/hybrid.h"

namespace freshet::parquet {
namespace {

constexpr size_t kPageBytes = size_t{512} << 10;
constexpr size_t kPageValues = 20'000;
constexpr size_t kDictionaryBytes = size_t{1} << 20;
constexpr int kZstdLevel = 1;

int BitsFor(size_t greatest) { return static_cast<int>(std::bit_width(greatest)); }

void AppendLevels(std::span<const uint8_t> levels, uint8_t greatest, std::string& out) {
  if (greatest == 0) return;
  const size_t start = out.size();
  out.append(sizeof(uint32_t), '\0');
  AppendHybrid(levels, BitsFor(greatest), out);
  const auto size = static_cast<uint32_t>(out.size() - start - sizeof(uint32_t));
  std::memcpy(out.data() + start, &size, sizeof size);
}

int32_t PageSize(size_t bytes) {
  if (bytes <= INT32_MAX) return static_cast<int32_t>(bytes);
  throw SqlError(SqlState::kProgramLimitExceeded, "a Parquet page cannot hold more than 2 GB");
}

}  // namespace

PageWorkshop::PageWorkshop() : zstd_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!zstd_) throw std::bad_alloc();
}

std::string_view PageWorkshop::Compress(std::string_view bytes) {
  compressed_.resize(std::max(compressed_.size(), ZSTD_compressBound(bytes.size())));
  const size_t size = ZSTD_compressCCtx(zstd_.get(), compressed_.data(), compressed_.size(),
                                        bytes.data(), bytes.size(), kZstdLevel);
  if (ZSTD_isError(size) != 0) {
    throw SqlError(SqlState::kInternalError,
                   fmt::format("could not compress a page: {}", ZSTD_getErrorName(size)));
  }
  return {compressed_.data(), size};
}

ChunkWriter::ChunkWriter(std::vector<std::string> path, Physical physical, Levels greatest)
    : path_(std::move(path)), physical_(physical), greatest_(greatest) {}

size_t ChunkWriter::memory_bytes() const {
  constexpr size_t kEntryBytes = 3 * sizeof(std::string_view);
  return repetitions_.size() + definitions_.size() + plain_.size() + pages_.size() +
         dictionary_.bytes + dictionary_.entries.size() * kEntryBytes;
}

size_t ChunkWriter::PlainSize(const char* value) const {
  if (physical_ == Physical::kInt64 || physical_ == Physical::kDouble) return 8;
  if (physical_ == Physical::kFixedBytes) return 16;
  uint32_t length = 0;
  if (physical_ == Physical::kByteArray) std::memcpy(&length, value, sizeof length);
  return size_t{4} + length;
}

// A dictionary suits a page as long as no more than half of that is new to it.
bool ChunkWriter::FindIndexes(std::vector<uint32_t>& indexes) {
  if (dictionary_.is_closed || plain_.empty()) return false;
  const size_t limit_bytes = std::min(dictionary_.bytes + plain_.size() / 2, kDictionaryBytes);
  const size_t known = dictionary_.entries.size();
  indexes.clear();
  for (size_t at = 0; at < plain_.size();) {
    const std::string_view value(&plain_[at], PlainSize(&plain_[at]));
    at += value.size();
    if (const auto found = dictionary_.indexes.find(value); found != dictionary_.indexes.end()) {
      indexes.push_back(found->second);
      continue;
    }
    if (dictionary_.bytes + value.size() > limit_bytes) {
      dictionary_.entries.resize(known);
      dictionary_.indexes = {};
      dictionary_.is_closed = true;
      return false;
    }
    dictionary_.bytes += value.size();
    indexes.push_back(static_cast<uint32_t>(dictionary_.entries.size()));
    dictionary_.entries.push_back(dictionary_.arena.Copy(value));
    dictionary_.indexes.emplace(dictionary_.entries.back(), indexes.back());
  }
  return true;
}

Encoding ChunkWriter::AppendValues(PageWorkshop& workshop) {
  if (physical_ == Physical::kBoolean) {
    AppendBitPacked({reinterpret_cast<const uint8_t*>(plain_.data()), plain_.size()}, 1,
                    workshop.page);
    return Encoding::kPlain;
  }
  if (!FindIndexes(workshop.indexes)) {
    dictionary_.is_closed = true;  // Some readers take no indexes after a plain page.
    workshop.page += plain_;
    return Encoding::kPlain;
  }
  const int width = std::max(BitsFor(dictionary_.entries.size() - 1), 1);
  workshop.page += static_cast<char>(width);
  AppendHybrid(workshop.indexes, width, workshop.page);
  return Encoding::kRleDictionary;
}

void ChunkWriter::AppendPage(PageType type, const ThriftStruct& details, PageWorkshop& workshop,
                             std::string& out) {
  const std::string_view compressed = workshop.Compress(workshop.page);
  const size_t start = out.size();
  ThriftStruct()
      .Enum(1, type)
      .Int32(2, PageSize(workshop.page.size()))
      .Int32(3, PageSize(compressed.size()))
      .Struct(type == PageType::kData ? 5 : 7, details)
      .AppendTo(out);
  uncompressed_bytes_ += static_cast<int64_t>(out.size() - start + workshop.page.size());
  out += compressed;
}

void ChunkWriter::EndPage(PageWorkshop& workshop) {
  if (definitions_.empty()) return;
  workshop.page.clear();
  AppendLevels(repetitions_, greatest_.repetition, workshop.page);
  AppendLevels(definitions_, greatest_.definition, workshop.page);
  const Encoding encoding = AppendValues(workshop);
  ThriftStruct details;
  details.Int32(1, PageSize(definitions_.size())).Enum(2, encoding);
  details.Enum(3, Encoding::kRle).Enum(4, Encoding::kRle);  // Of the two kinds of level.
  AppendPage(PageType::kData, details, workshop, pages_);
  repetitions_.clear();
  definitions_.clear();
  plain_.clear();
}

void ChunkWriter::EndPageIfFull(PageWorkshop& workshop) {
  if (plain_.size() >= kPageBytes || definitions_.size() >= kPageValues) EndPage(workshop);
}

ThriftStruct ChunkWriter::DescribeStatistics() const {
  ThriftStruct described;
  described.Int64(3, statistics_.nulls);
  if (statistics_.values == 0 || statistics_.has_nan) return described;
  std::string least;
  std::string greatest;
  if (physical_ == Physical::kByteArray) {
    const std::optional<std::string> upper = statistics_.UpperBytes();
    if (!upper) return described;
    least = statistics_.LowerBytes();
    greatest = *upper;
  } else if (physical_ == Physical::kFloat || physical_ == Physical::kDouble) {
    AppendFloat(statistics_.least_float == 0 ? -0.0 : statistics_.least_float, least);
    AppendFloat(statistics_.greatest_float == 0 ? 0.0 : statistics_.greatest_float, greatest);
  } else {
    AppendInteger(statistics_.least_integer, least);
    AppendInteger(statistics_.greatest_integer, greatest);
  }
  const bool is_exact = statistics_.has_exact_bytes();
  return described.Binary(5, greatest).Binary(6, least).Bool(7, is_exact).Bool(8, is_exact);
}

ThriftStruct ChunkWriter::EndChunk(PageWorkshop& workshop, std::string& file,
                                   int64_t& uncompressed_bytes) {
  EndPage(workshop);
  const auto start = static_cast<int64_t>(file.size());
  std::vector<int32_t> encodings = {static_cast<int32_t>(Encoding::kPlain),
                                    static_cast<int32_t>(Encoding::kRle)};
  const bool has_dictionary = !dictionary_.entries.empty();
  if (has_dictionary) {
    encodings.push_back(static_cast<int32_t>(Encoding::kRleDictionary));
    workshop.page.clear();
    for (const std::string_view entry : dictionary_.entries) workshop.page += entry;
    ThriftStruct details;
    details.Int32(1, PageSize(dictionary_.entries.size())).Enum(2, Encoding::kPlain);
    AppendPage(PageType::kDictionary, details, workshop, file);
  }
  const auto data_start = static_cast<int64_t>(file.size());
  file += pages_;

  ThriftStruct metadata;
  metadata.Enum(1, physical_).List(2, encodings).List(3, path_).Enum(4, Codec::kZstd);
  metadata.Int64(5, statistics_.nulls + statistics_.values).Int64(6, uncompressed_bytes_);
  metadata.Int64(7, static_cast<int64_t>(file.size()) - start).Int64(9, data_start);
  if (has_dictionary) metadata.Int64(11, start);
  metadata.Struct(12, DescribeStatistics());

  uncompressed_bytes += std::exchange(uncompressed_bytes_, 0);
  ended_statistics_.Merge(std::exchange(statistics_, {}));
  dictionary_ = {};
  std::string().swap(pages_);
  std::string().swap(plain_);
  return ThriftStruct().Int64(2, 0).Struct(3, metadata);
}

}  // namespace freshet::parquet
