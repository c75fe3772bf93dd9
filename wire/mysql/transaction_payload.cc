#include "wire/mysql/transaction_payload.h"

#include <zstd.h>

#include "wire/mysql/byte_reader.h"

namespace freshet::mysql {

void TransactionPayload::Closer::operator()(ZSTD_DCtx_s* context) const { ZSTD_freeDCtx(context); }

void TransactionPayload::Open(const Event& event) {
  constexpr uint64_t kMethodField = 2;
  constexpr uint64_t kZstd = 0;
  constexpr uint64_t kNoMethod = 255;
  ByteReader in(event.body());
  uint64_t method = kNoMethod;
  while (const uint64_t field = in.Packed()) {
    ByteReader value(in.Take(in.Packed()));
    if (field == kMethodField) method = value.Packed();
  }
  if (method != kZstd && method != kNoMethod) ThrowDamaged("its compression is unknown");
  if (!context_) context_.reset(ZSTD_createDCtx());
  if (!context_) throw std::bad_alloc();
  ZSTD_DCtx_reset(context_.get(), ZSTD_reset_session_only);
  rest_ = in.rest();
  is_compressed_ = method == kZstd;
  is_open_ = true;
}

std::optional<Event> TransactionPayload::Next() {
  event_.clear();
  is_open_ = Fill(kEventHeaderBytes);
  if (event_.empty()) return std::nullopt;
  const uint32_t size = Event::Parse(event_).size;
  if (size < kEventHeaderBytes || size > kMaxEventBytes || !Fill(size - kEventHeaderBytes))
    ThrowDamaged("a compressed transaction is cut short");
  return Event::Parse(event_);
}

bool TransactionPayload::Fill(size_t count) {
  const size_t wanted = event_.size() + count;
  if (!is_compressed_) {
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(bytes.size());
    return event_.append(bytes).size() == wanted;
  }
  event_.resize(wanted);
  ZSTD_outBuffer out{event_.data(), wanted, wanted - count};
  while (out.pos < wanted) {
    ZSTD_inBuffer in{rest_.data(), rest_.size(), 0};
    const size_t before = out.pos;
    if (ZSTD_isError(ZSTD_decompressStream(context_.get(), &out, &in)) != 0)
      ThrowDamaged("it does not inflate");
    rest_.remove_prefix(in.pos);
    if (in.pos == 0 && out.pos == before) break;
  }
  event_.resize(out.pos);
  return out.pos == wanted;
}

}  // namespace freshet::mysql
