// A job's cursor on one of its inputs. A cursor that has caught up is attached: it reads each
// epoch's changes as all live jobs do. Otherwise it moves at its own pace, or stands parked.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "server/coordinator/source_feeds.h"
#include "server/coordinator/watermark_tracker.h"
#include "sql/dataflow/change_log.h"
#include "sql/dataflow/operator.h"
#include "sql/plan/plan.h"

namespace freshet {

// Takes a batch, and says whether this step has room for more catching up.
using Consume = std::function<bool(Batch)>;

// In rows, which for stored ones is a guess.
struct Progress {
  double read = 0;
  double total = 0;
};

// What a job's plan needs to know of the time of an input's rows.
struct InputTiming {
  bool with_stamps = false;             // kLoggedStamps follow the leaf's columns.
  bool in_order = false;                // Stored rows are scanned in the order of their keys.
  WatermarkTracker* tracker = nullptr;  // Of a source. It outlives the input, and implies stamps.
};

class JobInput {
 public:
  virtual ~JobInput() = default;

  virtual bool HasChanges() const = 0;
  virtual bool IsCaughtUp() const = 0;
  // Whether it is still reading the rows that were there at first. A step need not Read those.
  virtual bool IsScanning() const { return false; }
  // Whether Save says all of where it stands.
  virtual bool CanBeSaved() const { return !IsScanning(); }
  // Whether a stored relation has rows or changes that the last Read did not give.
  virtual bool HasUnreadChanges() const { return false; }
  virtual Progress BackfillProgress() const { return {}; }
  virtual std::string Problem() const { return {}; }

  // Gives this step's changes. The cursor moves only if the step succeeds and is not parked.
  virtual void Read(const Consume& consume) = 0;
  virtual void Accept() {}

  // Whether it has given all that there was when its job began.
  virtual bool HasGivenBacklog() const { return !HasUnreadChanges(); }
  // Of a source, once all that this epoch has for it is read.
  virtual void SettleWatermark() {}
  virtual void Restrain(const Restraint& /*restraint*/) {}  // From the next epoch on.

  // Stops the cursor before this epoch's changes, and lets it go on.
  virtual void Park() {}
  virtual void Resume() {}

  // Until a cut-over, a source gives only the records before the cut, and HasGivenBacklog is about
  // those. CutOver, which follows a step, puts its cursor at exactly the cut.
  virtual bool IsBeforeCut() const { return false; }
  virtual void CutOver() {}

  // Of a source that now reads another topic. Between epochs; it leaves the cursor parked.
  virtual void StartOver(const Offsets& /*start*/) {}

  // Tells the input what it must keep for this cursor.
  virtual void EndEpoch() {}

  // The stored form, which is empty when attached. Only a job that is past backfilling is
  // recovered, so it leaves out how far a backfill has scanned.
  virtual std::string Save() const { return {}; }
};

// Values or a Series, which a new job reads once. `leaf` and `context` outlive the input.
std::unique_ptr<JobInput> StartConstantInput(const Plan& leaf, const JobContext& context);
std::unique_ptr<JobInput> RecoverConstantInput();

// A table or materialized view. A new job scans it as it stands now, before this epoch's changes,
// and then follows its change log.
std::unique_ptr<JobInput> StartStoredInput(const Plan& leaf, const JobContext& context,
                                           std::shared_ptr<ChangeLog> log,
                                           const InputTiming& timing);
std::unique_ptr<JobInput> RecoverStoredInput(const Plan& leaf, std::shared_ptr<ChangeLog> log,
                                             std::string_view saved, const InputTiming& timing);

std::unique_ptr<JobInput> StartSourceInput(const Plan& leaf, std::shared_ptr<SourceFeeds> source,
                                           const OffsetRange& range, std::optional<Offsets> cut,
                                           const InputTiming& timing);
std::unique_ptr<JobInput> RecoverSourceInput(const Plan& leaf, std::shared_ptr<SourceFeeds> source,
                                             std::string_view saved, const InputTiming& timing);

}  // namespace freshet
