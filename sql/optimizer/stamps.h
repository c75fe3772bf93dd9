// Brings what a job knows of each row that it reads (StampKind) up to the node that needs it.
#pragma once

#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "sql/plan/time_nodes.h"

namespace freshet {

// Each of its methods gives a plan more columns, after those that it has.
class StampCarrier {
 public:
  // `root` holds the shared plans that any other may read. They stay in place.
  explicit StampCarrier(Plan& root);

  // A row that is made of several has their greatest arrival and processing time. One that cannot
  // be behind has a watermark of -infinity. Returns false if some rows' arrival is not known.
  bool Add(Plan& plan, std::span<const StampKind> kinds);

  // Likewise, for rows that had them when they began to wait.
  void AddAfterWaiting(Plan& plan, std::span<const StampKind> kinds);

  Lateness AddLateness(Plan& plan);

 private:
  // A column of a scanned relation.
  struct Field {
    bool operator==(const Field&) const = default;

    std::string name;
    Type type;
  };
  using Wanted = std::variant<StampKind, Field>;

  void Carry(Plan& plan, std::span<const Wanted> wanted);
  void FromScan(Plan& plan, std::span<const Wanted> wanted);
  void FromPattern(Plan& plan, std::span<const Wanted> wanted);
  void ThroughInput(Plan& plan, std::span<const Wanted> wanted);
  void ThroughJoin(Plan& plan, Join& join, std::span<const Wanted> wanted);
  void ThroughGroups(Plan& plan, std::vector<AggregateCall>& calls, std::span<const Wanted> wanted);
  void ListFields(const Plan& plan, std::vector<Wanted>& wanted) const;
  static void ListStampsOfChange(std::span<const Wanted> wanted, uint32_t first,
                                 std::vector<uint32_t>& stamps);
  static Expr Unknown(const Wanted& wanted);

  std::map<SharedId, Plan*> shared_;
  bool is_known_ = true;
  bool follows_rows_ = false;  // Every stamp counts as a value of its row.
};

// For a view's plan as it was bound. Puts stamps in place of the calls that StampCalledBy knows.
Plan ResolveStampCalls(Plan plan);

}  // namespace freshet
