// The FLUSH requests that wait, and when each is answered.
#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "server/coordinator/inbox.h"
#include "server/coordinator/ingestions.h"
#include "server/coordinator/job.h"
#include "server/coordinator/publisher.h"
#include "server/coordinator/upstreams.h"

namespace freshet {

class Flushes {
 public:
  using Jobs = std::map<RelationId, std::unique_ptr<Job>>;

  // The arguments outlive this.
  Flushes(const Jobs& jobs, const Upstreams& upstreams, const Ingestions& ingestions)
      : jobs_(jobs), upstreams_(upstreams), ingestions_(ingestions) {}

  void Add(Pending<FlushRequest> flush) { waiting_.push_back({std::move(flush)}); }

  // For a source that now reads another topic, where the old one's ends mean nothing.
  void ForgetEnds(RelationId source);

  // After the jobs have ended their epoch.
  void AnswerDue(const Catalog& catalog, std::vector<Answer>& answers);

  void AnswerAll(std::vector<Answer>& answers);

 private:
  struct Waiting {
    Pending<FlushRequest> flush;

    // Once the ends have been read: how far each job's horizon has to come.
    std::map<RelationId, int64_t> horizons;
  };

  std::vector<const Job*> Awaited(const FlushRequest& request, const Catalog& catalog) const;
  bool IsDone(Waiting& waiting, const std::vector<const Job*>& awaited) const;
  std::exception_ptr FindHaltedTable(const FlushRequest& request, const Catalog& catalog) const;

  const Jobs& jobs_;
  const Upstreams& upstreams_;
  const Ingestions& ingestions_;
  std::vector<Waiting> waiting_;
};

}  // namespace freshet
