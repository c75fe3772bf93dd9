#include "wire/parquet/leaf_reader.h"

#include <fmt/core.h>
#include <snappy.h>
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "wire/parquet/format.h"
#include "wire/parquet/hybrid.h"

namespace freshet::parquet {
namespace {

constexpr int64_t kMaxReadBytes = int64_t{64} << 20;  // Of a footer, a chunk, a page or a result.
constexpr int64_t kMaxPageValues = int64_t{16} << 20;
constexpr int kMaxSchemaDepth = 200;
constexpr size_t kMaxPathBytes = 4096;

SqlError Unreadable(std::string_view what, int64_t number) {
  return {SqlState::kFeatureNotSupported,
          fmt::format("Parquet's {} number {} is not supported", what, number)};
}

size_t Bounded(int64_t size, int64_t limit) {
  if (size < 0) throw Damaged("it has a negative size");
  if (size <= limit) return static_cast<size_t>(size);
  throw SqlError(SqlState::kProgramLimitExceeded,
                 fmt::format("a part of the file has size {}, and the limit is {}", size, limit));
}

template <typename T>
T TakeRaw(std::string_view& in) {
  T value;
  std::memcpy(&value, TakeBytes(in, sizeof value).data(), sizeof value);
  return value;
}

std::string Decompress(Codec codec, std::string_view in, size_t size) {
  if (codec == Codec::kNone || size == 0) return std::string(in.substr(0, size));
  std::string out(size, '\0');
  bool is_whole = false;
  if (codec == Codec::kZstd) {
    is_whole = ZSTD_decompress(out.data(), size, in.data(), in.size()) == size;
  } else if (codec == Codec::kSnappy) {
    size_t stated = 0;
    is_whole = snappy::GetUncompressedLength(in.data(), in.size(), &stated) && stated == size &&
               snappy::RawUncompress(in.data(), in.size(), out.data());
  } else {
    throw Unreadable("compression", static_cast<int64_t>(codec));
  }
  if (!is_whole) throw Damaged("a page cannot be decompressed");
  return out;
}

// Decodes the chunks of one leaf, in order.
class LeafDecoder {
 public:
  LeafDecoder(uint32_t repetition, uint32_t definition)
      : repetition_(repetition), definition_(definition) {}

  void ReadChunk(const ThriftValue& metadata, std::string_view in) {
    physical_ = static_cast<Physical>(metadata[1].number);
    codec_ = static_cast<Codec>(metadata[4].number);
    dictionary_.clear();
    for (const int64_t first = place_; place_ - first < metadata[5].number;) {
      const ThriftValue header = TakeThriftStruct(in);
      const size_t size = Bounded(header[2].number, kMaxReadBytes);
      const std::string_view page = TakeBytes(in, Bounded(header[3].number, kMaxReadBytes));
      const auto type = static_cast<PageType>(header[1].number);
      if (type == PageType::kDictionary) ReadDictionary(header[7], Decompress(codec_, page, size));
      if (type == PageType::kData) ReadPage(header[5], Decompress(codec_, page, size));
      if (type == PageType::kDataV2) ReadPageV2(header[8], page, size);
    }
  }

  LeafValues Finish() { return std::move(values_); }

 private:
  void Count(const LeafValue& value) {
    bytes_ += static_cast<int64_t>(sizeof value + value.text.size());
    Bounded(bytes_, kMaxReadBytes);
  }

  LeafValue TakePlain(std::string_view& in) const {
    if (physical_ == Physical::kInt32) return {.number = TakeRaw<int32_t>(in)};
    if (physical_ == Physical::kInt64) return {.number = TakeRaw<int64_t>(in)};
    if (physical_ != Physical::kByteArray)
      throw Unreadable("type", static_cast<int64_t>(physical_));
    return {.text = std::string(TakeBytes(in, TakeRaw<uint32_t>(in)))};
  }

  void ReadDictionary(const ThriftValue& header, std::string_view in) {
    for (int64_t i = 0; i < header[1].number; ++i) Count(dictionary_.emplace_back(TakePlain(in)));
  }

  void ReadPage(const ThriftValue& header, std::string_view in) {
    const auto take_levels = [&in](uint32_t greatest, int64_t encoding) -> std::string_view {
      if (greatest == 0) return {};
      if (static_cast<Encoding>(encoding) != Encoding::kRle) throw Unreadable("encoding", encoding);
      return TakeBytes(in, TakeRaw<uint32_t>(in));
    };
    take_levels(repetition_, header[4].number);
    const std::string_view definitions = take_levels(definition_, header[3].number);
    ReadValues(header[1].number, definitions, header[2].number, in);
  }

  // Its levels are not compressed.
  void ReadPageV2(const ThriftValue& header, std::string_view in, size_t size) {
    const size_t whole = in.size();
    TakeBytes(in, Bounded(header[6].number, kMaxReadBytes));
    const std::string_view definitions = TakeBytes(in, Bounded(header[5].number, kMaxReadBytes));
    const bool is_compressed = !header[7].exists() || header[7].number != 0;
    const size_t rest = size - std::min(size, whole - in.size());
    ReadValues(header[1].number, definitions, header[4].number,
               Decompress(is_compressed ? codec_ : Codec::kNone, in, rest));
  }

  void ReadValues(int64_t stated_count, std::string_view definitions, int64_t stated_encoding,
                  std::string_view in) {
    const size_t count = Bounded(stated_count, kMaxPageValues);
    const std::vector<uint32_t> levels =
        definition_ == 0
            ? std::vector<uint32_t>(count)
            : ReadHybrid(definitions, static_cast<int>(std::bit_width(definition_)), count);
    const auto present = static_cast<size_t>(std::ranges::count(levels, definition_));
    const auto encoding = static_cast<Encoding>(stated_encoding);
    std::vector<uint32_t> indexes;
    if (present > 0 && encoding != Encoding::kPlain) {
      if (encoding != Encoding::kPlainDictionary && encoding != Encoding::kRleDictionary)
        throw Unreadable("encoding", stated_encoding);
      const auto width = TakeRaw<uint8_t>(in);
      indexes = ReadHybrid(in, width, present);
      if (std::ranges::max(indexes) >= dictionary_.size())
        throw Damaged("an index is not in its dictionary");
    }
    size_t next = 0;
    for (const uint32_t level : levels) {
      const int64_t place = place_++;
      if (level != definition_) continue;
      Count(values_.emplace_back(indexes.empty() ? TakePlain(in) : dictionary_[indexes[next++]]));
      values_.back().place = place;
    }
  }

  uint32_t repetition_;
  uint32_t definition_;
  Physical physical_{};
  Codec codec_{};
  LeafValues dictionary_;
  LeafValues values_;
  int64_t place_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace

LeafReader::LeafReader(RangeSource source) : source_(std::move(source)) {
  constexpr int64_t kTailBytes = 8;
  const std::string tail = Fetch(-kTailBytes, kTailBytes);
  std::string_view in = tail;
  const int64_t size = TakeRaw<uint32_t>(in) + kTailBytes;
  if (in != kMagic) throw Damaged("it does not end with PAR1");
  footer_bytes_ = Fetch(-size, size);
  in = footer_bytes_;
  footer_ = TakeThriftStruct(in);
  if (footer_[2].items.empty()) throw Damaged("it has no schema");
  size_t next = 1;
  FindLeaves({}, footer_[2].items[0][5].number, next, 0);
}

std::string LeafReader::Fetch(int64_t offset, int64_t bytes) const {
  const size_t size = Bounded(bytes, kMaxReadBytes);
  std::string fetched = size == 0 ? "" : source_(offset, size);
  if (fetched.size() != size) throw Damaged("it is too short");
  return fetched;
}

void LeafReader::FindLeaves(const Leaf& parent, int64_t children, size_t& next, int depth) {
  const std::vector<ThriftValue>& schema = footer_[2].items;
  for (; children > 0; --children) {
    if (next == schema.size() || depth > kMaxSchemaDepth || parent.path.size() > kMaxPathBytes)
      throw Damaged("its schema is cut short or too deep");
    const ThriftValue& element = schema[next++];
    const auto repetition = static_cast<Repetition>(element[3].number);
    Leaf node = parent;
    node.path.append(element[4].bytes).push_back('.');
    if (repetition != Repetition::kRequired) ++node.definition;
    if (repetition == Repetition::kRepeated) ++node.repetition;
    if (element[1].exists() && element[5].number == 0) {
      leaves_.push_back(std::move(node));
    } else {
      FindLeaves(node, element[5].number, next, depth + 1);
    }
  }
}

LeafValues LeafReader::Read(std::string_view path, size_t index) const {
  const std::string prefix = fmt::format("{}.", path);
  const auto is_below = [&prefix](const Leaf& leaf) { return leaf.path.starts_with(prefix); };
  index += static_cast<size_t>(std::ranges::find_if(leaves_, is_below) - leaves_.begin());
  if (index >= leaves_.size() || !is_below(leaves_[index])) return {};

  LeafDecoder decoder(leaves_[index].repetition, leaves_[index].definition);
  for (const ThriftValue& group : footer_[4].items) {
    if (group[1].items.size() != leaves_.size()) throw Damaged("a row group lacks a column");
    const ThriftValue& metadata = group[1].items[index][3];
    const int64_t start = metadata[11].number > 0 ? metadata[11].number : metadata[9].number;
    if (!metadata.exists() || start < 0) throw Damaged("a column has no place");
    decoder.ReadChunk(metadata, Fetch(start, metadata[7].number));
  }
  return decoder.Finish();
}

}  // namespace freshet::parquet
