// The push queries and PRINTs that are being sent over HTTP.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "server/api/http_session.h"

namespace freshet {

// Thread-safe.
class OpenQueries {
 public:
  // One's place, for as long as it runs. The arguments outlive it.
  class Entry {
   public:
    Entry(OpenQueries& all, std::string_view source, HttpSession& session);  // Throws when full.
    ~Entry();
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

    const std::string& id() const { return id_; }
    bool is_closed() const { return is_closed_; }

   private:
    friend class OpenQueries;

    OpenQueries& all_;
    HttpSession& session_;
    std::string id_;
    std::atomic<bool> is_closed_ = false;
  };

  // Interrupts it. Throws if there is none that `role` started, or for a superuser none at all.
  void Close(const std::string& id, const Relation& role);

 private:
  std::mutex mutex_;  // Guards the rest.
  std::map<std::string, Entry*> by_id_;
};

}  // namespace freshet
