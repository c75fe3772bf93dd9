#include "server/files/file_reader.h"

#include <fmt/core.h>
#include <pthread.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "server/connectors/reader_queue.h"
#include "server/files/csv_survey.h"
#include "server/files/file_records.h"
#include "server/files/file_text.h"
#include "server/messages/chunk_builder.h"

namespace freshet {
namespace {

// Between looks at the files. Many files are looked at less often.
constexpr std::chrono::microseconds kLeastPollInterval{20'000};
constexpr std::chrono::microseconds kPollIntervalPerFile{500};

// Equal stamps mean that there is no need to open the file.
struct FileStamp {
  bool operator==(const FileStamp&) const = default;

  uint64_t inode;
  int64_t size;
  int64_t changed_seconds;
  int64_t changed_nanos;
};

std::optional<FileStamp> StampOf(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileStamp{status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

struct FollowContext {
  const FileRequest& request;
  const FileOptions& options;
  const FileAccess& access;
  ReaderQueue<SourceChunk>& queue;
  std::stop_token stop;
};

class FollowedFile {
 public:
  FollowedFile(const FollowContext& context, ListedFile listed, int32_t partition, int64_t position)
      : context_(context),
        listed_(std::move(listed)),
        partition_(partition),
        position_(position),
        text_(listed_),
        records_(context.options, listed_) {}

  bool is_behind() const { return position_ < listed_.text_size; }
  bool is_unannounced() const { return !stamp_ && context_.request.source->timing.watermark; }

  // Hands over all that the file holds now. `others_wait` says that it is not the last with more.
  void CatchUp(bool others_wait) {
    const std::optional<FileStamp> stamp = StampOf(listed_.path);
    if (stamp && stamp == stamp_) return;
    ReadOn(Reopen(listed_, context_.access), others_wait);
    // A watermark must learn that the file is read to its end, even if nothing was read.
    if (is_unannounced() && !context_.stop.stop_requested()) {
      context_.queue.Push({.partition = partition_,
                           .next_offset = position_,
                           .end_offset = position_,
                           .backlog = others_wait});
    }
    stamp_ = stamp;
  }

 private:
  // If reading fails, this can be called again.
  void ReadOn(const OpenFile& file, bool others_wait) {
    text_.CheckContinues(file);
    if (file.size == listed_.size && position_ == listed_.text_size) return;

    while (const std::optional<std::string> block = text_.Next(file)) {
      if (context_.stop.stop_requested()) return;
      records_.Append(*block);
      const bool at_end = text_.bytes_read() == file.size;
      while (const std::optional<FileRecord> record = records_.Next(at_end)) Add(*record, file);
    }
    if (records_.size() < position_) throw FileChanged(listed_, "has shrunk");
    if (records_.size() > position_ || !lines_.empty())
      HandOver(records_.size(), file, others_wait);
    builder_.reset();
    records_.ReleaseMemory();
  }

  ChunkBuilder& Builder() {
    if (builder_) return *builder_;
    const Relation& source = *context_.request.source;
    const std::vector<std::string>& header = records_.header();
    if (!header.empty()) CheckHeader(header, context_.options, listed_);
    builder_ = std::make_unique<ChunkBuilder>(source, context_.request.columns);
    if (context_.options.is_csv()) builder_->UseHeader(header, listed_.delimiter);
    return *builder_;
  }

  void Add(const FileRecord& record, const OpenFile& file) {
    if (record.end <= position_ || (!lines_.empty() && record.end - 1 == lines_.back().first))
      return;
    ChunkBuilder& builder = Builder();
    builder.Add({.partition = partition_, .offset = record.end - 1, .value = record.text});
    lines_.emplace_back(record.end - 1, record.line);
    if (builder.full()) HandOver(record.end, file, /*backlog=*/record.end < file.size);
  }

  void HandOver(int64_t position, const OpenFile& file, bool backlog) {
    SourceChunk chunk = Builder().Finish();
    chunk.partition = partition_;
    chunk.next_offset = position_ = position;
    chunk.end_offset = listed_.character_set.empty() ? file.size : listed_.text_size;
    chunk.backlog = backlog;
    for (BadRecord& bad : chunk.bad_records) {
      const auto found = std::ranges::lower_bound(lines_, std::pair(bad.offset, uint64_t{0}));
      bad.position = fmt::format("{}:{}", listed_.name, found->second);
    }
    lines_.clear();
    context_.queue.Push(std::move(chunk));
  }

  const FollowContext& context_;
  const ListedFile listed_;
  int32_t partition_;
  int64_t position_;
  std::optional<FileStamp> stamp_;
  FileText text_;
  FileRecords records_;
  std::unique_ptr<ChunkBuilder> builder_;            // Only while there is something to read.
  std::vector<std::pair<int64_t, uint64_t>> lines_;  // Of the builder's records, by offset.
};

// Returns why a file cannot be read just now, as when the server is out of descriptors.
std::string CatchUpAll(std::deque<FollowedFile>& files, const std::stop_token& stop) {
  auto behind = std::ranges::count_if(files, &FollowedFile::is_behind);
  try {
    // A watermark must know that these have ended by the time the others are read.
    for (FollowedFile& file : files) {
      if (file.is_unannounced() && !file.is_behind()) file.CatchUp(/*others_wait=*/behind > 0);
    }
    for (FollowedFile& file : files) {
      if (stop.stop_requested()) break;
      if (file.is_behind()) --behind;
      file.CatchUp(/*others_wait=*/behind > 0);
    }
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kIoError) throw;
    return error.message();
  }
  return {};
}

// A reader's thread with all that it uses, which outlasts the reader until the thread has ended.
struct FileFollower {
  FileFollower(FileRequest read, const FileAccess& access, MemoryBudget& budget,
               std::function<void()> ready)
      : request(std::move(read)),
        queue(budget, QueueBytes(budget), std::move(ready)),
        thread([this, &access](const std::stop_token& stop) {
          pthread_setname_np(pthread_self(), "file-reader");
          try {
            Follow(access, stop);
          } catch (...) {
            queue.Fail(std::current_exception());
          }
        }) {}

  void Follow(const FileAccess& access, const std::stop_token& stop) {
    const FileOptions options = ParseFileOptionsAndFields(*request.source);
    const FollowContext context{request, options, access, queue, stop};
    std::deque<FollowedFile> files;
    for (ListedFile& listed : LoadFiles(request.source->feed)) {
      const auto partition = static_cast<int32_t>(files.size());
      files.emplace_back(context, std::move(listed), partition, request.from[partition]);
    }
    const std::chrono::microseconds interval =
        std::max(kLeastPollInterval, kPollIntervalPerFile * std::ssize(files));
    std::mutex mutex;
    std::unique_lock lock(mutex);
    while (!stop.stop_requested()) {
      queue.SetOutage(CatchUpAll(files, stop));
      std::condition_variable_any().wait_for(lock, stop, interval, [] { return false; });
    }
  }

  FileRequest request;
  ReaderQueue<SourceChunk> queue;
  std::jthread thread;
};

class FileReader final : public SourceReader {
 public:
  FileReader(std::shared_ptr<FileFollower> follower, Reaper& reaper)
      : follower_(std::move(follower)), reaper_(reaper) {}

  ~FileReader() override {
    follower_->queue.Close();
    follower_->thread.request_stop();
    reaper_.Release(std::move(follower_));
  }

  std::optional<SourceChunk> TryTake() override { return follower_->queue.TryTake(); }
  std::string Outage() const override { return follower_->queue.Outage(); }
  void ReportDurable(const Offsets& /*offsets*/) override {}

 private:
  std::shared_ptr<FileFollower> follower_;
  Reaper& reaper_;
};

}  // namespace

std::unique_ptr<SourceReader> OpenFileReader(FileRequest request, const FileAccess& access,
                                             MemoryBudget& budget, Reaper& reaper,
                                             std::function<void()> ready) {
  return std::make_unique<FileReader>(
      std::make_shared<FileFollower>(std::move(request), access, budget, std::move(ready)), reaper);
}

}  // namespace freshet
