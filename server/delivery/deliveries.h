// A delivery for each sink of the catalog that has a target.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "server/connectors/reaper.h"
#include "server/delivery/delivery.h"

namespace freshet {

// For how long FLUSH waits for a sink whose attempts all fail.
inline constexpr std::chrono::seconds kFlushPatience{30};

// Thread-safe. It must be destroyed while the coordinator still runs.
class Deliveries {
 public:
  explicit Deliveries(DeliveryContext context) : context_(std::move(context)) {}
  ~Deliveries();

  // Follows the catalog from now on.
  void Start();

  // Returns when the sinks for which `is_awaited` holds have delivered all that is published now,
  // and all that sinks into tables add to that. Throws 55000, naming one that cannot.
  void Flush(const std::function<bool(const Relation&)>& is_awaited, const CancelToken& cancel);

  // Its `failures` may be less than those of the stored DeliveryTotals.
  std::optional<DeliveryStatus> StatusOf(RelationId sink) const;

 private:
  void FollowCatalog();
  std::shared_ptr<Delivery> Find(RelationId sink) const;
  void Await(const Relation& sink, Epoch epoch, const CancelToken& cancel) const;

  DeliveryContext context_;
  Reaper reaper_;

  mutable std::mutex mutex_;  // Guards `deliveries_`.
  std::map<RelationId, std::shared_ptr<Delivery>> deliveries_;
  std::optional<Watch> catalog_watch_;
};

}  // namespace freshet
