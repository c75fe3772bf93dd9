#include <nghttp2/nghttp2.h>

#include <array>
#include <map>
#include <new>

#include "wire/http/server_protocol.h"

namespace freshet::http {
namespace {

// What RFC 9113 counts for each field, beside its name and value.
constexpr size_t kFieldOverheadBytes = 32;

std::string_view TextOf(const uint8_t* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

// nghttp2 copies both, and changes neither.
nghttp2_nv PairOf(std::string_view name, std::string_view value) {
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<uint8_t*>(const_cast<char*>(text.data()));
  };
  return {bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

class Http2Server final : public ServerProtocol {
 public:
  Http2Server(RequestListener& listener, std::string& output)
      : listener_(listener), output_(output), session_(NewSession(), nghttp2_session_del) {
    const std::array<nghttp2_settings_entry, 2> settings = {{
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, kMaxOpenStreams},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, kMaxHeadBytes},
    }};
    Check(nghttp2_submit_settings(session(), NGHTTP2_FLAG_NONE, settings.data(), settings.size()));
  }

  size_t Receive(std::string_view bytes) override {
    const auto* start = reinterpret_cast<const uint8_t*>(bytes.data());
    if (!has_failed_) Check(nghttp2_session_mem_recv(session(), start, bytes.size()));
    return bytes.size();
  }

  void Release(StreamId id, size_t bytes) override {
    Stream* stream = FindUnanswered(id);
    if (stream == nullptr) return;
    stream->held_bytes -= bytes;
    Check(nghttp2_session_consume_stream(session(), NumberOf(id), bytes));
  }

  void Respond(StreamId id, const ResponseHead& head, std::string_view body,
               bool is_last) override {
    Stream* stream = FindUnanswered(id);
    if (stream == nullptr) return;
    stream->frames_lines = head.frames_lines;
    const std::string status = std::to_string(static_cast<int>(head.status));
    const std::string length = std::to_string(body.size());
    std::vector<nghttp2_nv> pairs;
    pairs.reserve(3 + head.fields.size());
    pairs.push_back(PairOf(":status", status));
    if (!head.content_type.empty()) pairs.push_back(PairOf("content-type", head.content_type));
    if (is_last) pairs.push_back(PairOf("content-length", length));
    for (const auto& [name, value] : head.fields) pairs.push_back(PairOf(name, value));
    const nghttp2_data_provider provider{.read_callback = Callback<&Http2Server::ReadBody>};
    Check(nghttp2_submit_response(session(), NumberOf(id), pairs.data(), pairs.size(), &provider));
    Continue(id, body, is_last);
  }

  void Continue(StreamId id, std::string_view body, bool is_last) override {
    Stream* stream = FindUnanswered(id);
    if (stream == nullptr) return;
    if (stream->wants_body) stream->unsent += body;
    if (is_last) Release(id, stream->held_bytes);
    stream->is_answered = is_last;
    if (std::exchange(stream->is_deferred, false))
      Check(nghttp2_session_resume_data(session(), NumberOf(id)));
  }

  bool IsHeldBack(StreamId id) const override {
    const auto stream = streams_.find(NumberOf(id));
    return stream != streams_.end() && !stream->second.unsent.empty();
  }

  void Flush() override {
    while (!has_failed_ && output_.size() < kWindowBytes) {
      const uint8_t* bytes = nullptr;
      const ssize_t size = nghttp2_session_mem_send(session(), &bytes);
      if (size <= 0) return Check(size);
      output_ += TextOf(bytes, static_cast<size_t>(size));
    }
  }

  bool is_over() const override {
    return has_failed_ || (nghttp2_session_want_read(session()) == 0 &&
                           nghttp2_session_want_write(session()) == 0);
  }

 private:
  struct Stream {
    RequestHead head;
    size_t head_bytes = 0;
    size_t held_bytes = 0;
    std::string unsent;
    size_t sent_bytes = 0;  // Of `unsent`.
    bool wants_body = true;
    bool frames_lines = false;
    bool is_deferred = false;  // nghttp2 has found nothing to send.
    bool is_answered = false;  // What is left of its body is then dropped.
  };

  // No exception may pass through nghttp2. Its callbacks have the session first and `this` last,
  // and their methods here take what lies between.
  template <auto kMethod>
  struct Adapter;
  template <typename Result, typename... Arguments, Result (Http2Server::*kMethod)(Arguments...)>
  struct Adapter<kMethod> {
    static Result Call(nghttp2_session* /*session*/, Arguments... arguments, void* self) noexcept {
      try {
        return (static_cast<Http2Server*>(self)->*kMethod)(arguments...);
      } catch (const std::bad_alloc&) {
        return NGHTTP2_ERR_CALLBACK_FAILURE;
      }
    }
  };
  template <auto kMethod>
  static constexpr auto Callback = &Adapter<kMethod>::Call;

  static int32_t NumberOf(StreamId id) { return static_cast<int32_t>(id); }

  nghttp2_session* session() const { return session_.get(); }
  void Check(ssize_t result) { has_failed_ = has_failed_ || result < 0; }

  nghttp2_session* NewSession() {
    nghttp2_session_callbacks* callbacks = nullptr;
    nghttp2_option* options = nullptr;
    nghttp2_session* made = nullptr;
    if (nghttp2_session_callbacks_new(&callbacks) == 0 && nghttp2_option_new(&options) == 0) {
      nghttp2_session_callbacks_set_on_header_callback(callbacks, Callback<&Http2Server::OnField>);
      nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks,
                                                           Callback<&Http2Server::OnFrame>);
      nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks,
                                                                Callback<&Http2Server::OnData>);
      nghttp2_session_callbacks_set_on_stream_close_callback(callbacks,
                                                             Callback<&Http2Server::OnClose>);
      nghttp2_option_set_no_auto_window_update(options, 1);
      nghttp2_option_set_no_closed_streams(options, 1);
      if (nghttp2_session_server_new2(&made, callbacks, this, options) != 0) made = nullptr;
    }
    nghttp2_option_del(options);
    nghttp2_session_callbacks_del(callbacks);
    if (made == nullptr) throw std::bad_alloc();
    return made;
  }

  Stream* FindUnanswered(StreamId id) {
    const auto stream = streams_.find(NumberOf(id));
    return stream == streams_.end() || stream->second.is_answered ? nullptr : &stream->second;
  }

  static bool OpensRequest(const nghttp2_frame& frame) {
    return frame.hd.type == NGHTTP2_HEADERS && frame.headers.cat == NGHTTP2_HCAT_REQUEST;
  }

  int OnField(const nghttp2_frame* frame, const uint8_t* name_bytes, size_t name_size,
              const uint8_t* value_bytes, size_t value_size, uint8_t /*flags*/) {
    if (!OpensRequest(*frame)) return 0;
    Stream& stream = streams_[frame->hd.stream_id];
    const std::string_view name = TextOf(name_bytes, name_size);
    const std::string_view value = TextOf(value_bytes, value_size);
    stream.head_bytes += name.size() + value.size() + kFieldOverheadBytes;
    if (stream.head_bytes > kMaxHeadBytes) {
      stream.head.fault = Status::kHeadTooLarge;
    } else if (name == ":method") {
      stream.head.method = value;
      stream.wants_body = value != "HEAD";
    } else if (name == ":path") {
      stream.head.target = value;
    } else {
      stream.head.fields.emplace_back(name == ":authority" ? "host" : name, value);
    }
    return 0;
  }

  int OnFrame(const nghttp2_frame* frame) {
    const StreamId id{frame->hd.stream_id};
    Stream* stream = FindUnanswered(id);
    if (stream == nullptr) return 0;
    if (OpensRequest(*frame)) listener_.OnRequest(id, std::move(stream->head));
    const bool can_end = frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA;
    if (can_end && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0) listener_.OnBodyEnd(id);
    return 0;
  }

  // The connection's window opens at once, so that a stream that waits holds up no other.
  int OnData(uint8_t /*flags*/, int32_t number, const uint8_t* bytes, size_t size) {
    Stream* stream = FindUnanswered(StreamId{number});
    if (stream == nullptr) {
      Check(nghttp2_session_consume(session(), number, size));
      return 0;
    }
    Check(nghttp2_session_consume_connection(session(), size));
    stream->held_bytes += size;
    listener_.OnBody(StreamId{number}, TextOf(bytes, size));
    return 0;
  }

  int OnClose(int32_t number, uint32_t /*error*/) {
    if (FindUnanswered(StreamId{number}) != nullptr) listener_.OnReset(StreamId{number});
    streams_.erase(number);
    return 0;
  }

  ssize_t ReadBody(int32_t number, uint8_t* into, size_t room, uint32_t* flags,
                   nghttp2_data_source* /*source*/) {
    Stream& stream = streams_[number];
    const std::string_view next = std::string_view(stream.unsent).substr(stream.sent_bytes, room);
    const size_t line_end = stream.frames_lines ? next.find('\n') : std::string_view::npos;
    const size_t size = next.copy(reinterpret_cast<char*>(into),
                                  line_end == std::string_view::npos ? room : line_end + 1);
    stream.sent_bytes += size;
    if (stream.sent_bytes == stream.unsent.size()) {
      stream.unsent.clear();
      stream.sent_bytes = 0;
      if (stream.is_answered) *flags |= NGHTTP2_DATA_FLAG_EOF;
    }
    stream.is_deferred = size == 0 && !stream.is_answered;
    return stream.is_deferred ? ssize_t{NGHTTP2_ERR_DEFERRED} : static_cast<ssize_t>(size);
  }

  RequestListener& listener_;
  std::string& output_;
  std::map<int32_t, Stream> streams_;
  std::unique_ptr<nghttp2_session, void (*)(nghttp2_session*)> session_;
  bool has_failed_ = false;
};

}  // namespace

std::unique_ptr<ServerProtocol> MakeHttp2Server(RequestListener& listener, std::string& output) {
  return std::make_unique<Http2Server>(listener, output);
}

}  // namespace freshet::http
