#include "model/replay/gpu_outcome.hpp"

#include <algorithm>
#include <cmath>

#include "model/schedule/critical_path.hpp"

namespace orrery::model {
namespace {

using Origin = ReplayLowering::Origin;

struct BusySpan {
  double start_seconds;
  double end_seconds;
  double weight;
};

/// Sorts them, and shortens those that overlap earlier ones.
void make_disjoint(std::vector<BusySpan>& spans) {
  std::ranges::sort(spans, {}, &BusySpan::start_seconds);
  double reached = 0;
  for (BusySpan& span : spans) {
    span.start_seconds = std::max(span.start_seconds, reached);
    reached = span.end_seconds = std::max(span.end_seconds, reached);
  }
}

double covered_seconds(std::span<const BusySpan> disjoint, double from_seconds, double to_seconds) {
  double seconds = 0;
  for (auto span = std::ranges::upper_bound(disjoint, from_seconds, {}, &BusySpan::end_seconds);
       span != disjoint.end() && span->start_seconds < to_seconds; ++span)
    seconds +=
        std::min(span->end_seconds, to_seconds) - std::max(span->start_seconds, from_seconds);
  return seconds;
}

struct SiteTime {
  double calls = 0;
  double seconds = 0;
  double critical_seconds = 0;
};

}  // namespace

GpuOutcome::GpuOutcome(const recording::Recording& recording, std::span<const Origin> origins,
                       const EventWeights& weights, const Execution& execution, Op last) {
  const std::vector<Timing>& timings = execution.timings;
  std::vector<SiteTime> by_site(recording.sites.size());
  std::vector<std::vector<BusySpan>> spans(recording.ranks.size());
  std::vector<std::vector<BusySpan>> kernel_spans(recording.ranks.size());
  for (std::size_t index = 0; index + 1 < origins.size(); ++index) {
    const auto [first, kind, rank, event, site] = origins[index];
    const double weight = weights.of(rank, event);
    const BusySpan span{timings[first].start_seconds,
                        timings[origins[index + 1].first - 1].end_seconds, weight};
    if (kind == Origin::host || kind == Origin::kernel) spans[rank].push_back(span);
    if (kind == Origin::kernel) kernel_spans[rank].push_back(span);
    if (kind != Origin::kernel && kind != Origin::copy) continue;
    const double seconds = weight * (span.end_seconds - span.start_seconds);
    by_site[site].calls += weight;
    by_site[site].seconds += seconds;
    kernel_seconds += kind == Origin::kernel ? seconds : 0;
  }
  std::ranges::for_each(kernel_spans, make_disjoint);
  for (std::vector<BusySpan>& own : spans) {
    make_disjoint(own);
    double& seconds = busy_seconds.emplace_back();
    for (const auto [start, end, weight] : own) seconds += weight * (end - start);
  }

  for (Op op = last, before = no_op; op >= origins.front().first; op = before) {
    before = predecessor_of(op, execution);
    const Origin& origin = *std::prev(std::ranges::upper_bound(origins, op, {}, &Origin::first));
    const double from = before == no_op ? 0 : timings[before].end_seconds;
    const double to = timings[op].end_seconds;
    const double hidden = origin.kind == Origin::communication
                              ? covered_seconds(kernel_spans[origin.rank], from, to)
                              : 0;
    const double seconds = weights.of(origin.rank, origin.event) * (to - from - hidden);
    if (origin.kind >= Origin::kernel) by_site[origin.site].critical_seconds += seconds;
    if (origin.kind == Origin::host && op == origin.first &&
        recording.ranks[origin.rank].events[origin.event].uses_stream())
      critical_launches += weights.of(origin.rank, origin.event);
    critical_kernel_seconds += origin.kind == Origin::kernel ? seconds : 0;
  }

  std::map<std::string, SiteTime> by_name;
  for (std::int32_t site = 0; site < std::ssize(by_site); ++site) {
    SiteTime& sum = by_name[recording.site_name(site)];
    for (const auto part : {&SiteTime::calls, &SiteTime::seconds, &SiteTime::critical_seconds})
      sum.*part += by_site[site].*part;
  }
  for (const auto& [name, time] : by_name) {
    if (time.calls > 0) {
      kernels.push_back({name, std::lround(time.calls), time.seconds, time.critical_seconds});
    } else if (time.critical_seconds > 1e-9) {
      exposed.push_back({.name = name, .seconds = time.critical_seconds});
    }
  }
}

}  // namespace orrery::model
