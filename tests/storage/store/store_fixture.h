// A store in a temporary directory, on a disk whose power a test can cut and with a clock that it
// can move.
#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "storage/store/store.h"
#include "tests/storage/power_cut_disk.h"

namespace freshet::storage {

class SteppedClock final : public Clock {
 public:
  std::chrono::system_clock::time_point Wall() const override { return {}; }
  std::chrono::steady_clock::time_point Steady() const override {
    return std::chrono::steady_clock::time_point(elapsed_.load());
  }
  void Advance(std::chrono::seconds step) { elapsed_ = elapsed_.load() + step; }

 private:
  std::atomic<std::chrono::seconds> elapsed_{};
};

class StoreFixture : public testing::Test {
 protected:
  StoreFixture() {
    std::string name = std::filesystem::temp_directory_path() / "freshet-store-XXXXXX";
    directory_ = mkdtemp(name.data());
  }

  ~StoreFixture() override {
    Close();
    std::filesystem::remove_all(directory_);
  }

  void Open() {
    Close();
    budget_ = std::make_unique<MemoryBudget>(memory_bytes_);
    const StoreOptions options{
        .directory = directory_, .env = disk_.env(), .background = background_};
    store_ = std::make_unique<Store>(options, *budget_, clock_);
  }

  void Close() { store_.reset(); }
  VersionPtr Commit() { return store_->Commit(store_->Seal()); }

  size_t memory_bytes_ = size_t{256} << 20;
  bool background_ = false;
  std::filesystem::path directory_;
  PowerCutDisk disk_;
  SteppedClock clock_;
  std::unique_ptr<MemoryBudget> budget_;
  std::unique_ptr<Store> store_;
};

}  // namespace freshet::storage
