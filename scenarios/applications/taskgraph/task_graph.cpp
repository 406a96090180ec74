#include "scenarios/applications/taskgraph/task_graph.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "support/random.hpp"

namespace orrery::scenarios {
namespace {

long ceil_log2(long value) {
  return static_cast<long>(std::bit_width(static_cast<unsigned long>(value - 1)));
}

long wrapped(long point, long width) { return (point % width + width) % width; }

}  // namespace

TaskGraph::TaskGraph(Run run, long index) : run_(std::move(run)), index_(index) {}

Range TaskGraph::live_points(long step) const {
  if (step < 0 || step >= steps()) return {};
  if (pattern_ == Pattern::tree) return {0, std::min(width(), 1L << std::min(step, 62L))};
  if (pattern_ != Pattern::dom) return {0, width()};
  const long first = std::max(0L, step + width() - steps());
  return {first, first + std::min({width(), step + 1, steps() - step})};
}

long TaskGraph::period() const {
  if (pattern_ == Pattern::fft) return std::max(1L, ceil_log2(width()));
  return std::max(1L, period_);
}

long TaskGraph::transient_steps() const {
  if (pattern_ == Pattern::tree) return ceil_log2(width());
  return pattern_ == Pattern::dom ? 2 * width() : 0;
}

/// `step` is the reader's. Upstream gives the points that `point` reads, and downstream those
/// that read it.
void TaskGraph::neighbours(long step, long point, bool upstream, std::vector<long>& points) const {
  points.clear();
  const Range live = live_points(upstream ? step - 1 : step);
  if (live.size() == 0) return;
  const long sign = upstream ? 1 : -1;
  const auto add = [&](long other) {
    if (live.contains(other)) points.push_back(other);
  };
  const auto add_range = [&](Range range) {
    range = range.clipped_to(live);
    for (long other = range.first; other < range.end; ++other) points.push_back(other);
  };
  const auto add_window = [&](long below, long above) {
    if (!upstream) std::swap(below, above);
    add_range({point - below, point + above + 1});
  };
  switch (pattern_) {
    case Pattern::trivial:
      return;
    case Pattern::no_comm:
      return add(point);
    case Pattern::stencil_1d:
      return add_window(1, 1);
    case Pattern::dom:
      return add_window(1, 0);
    case Pattern::tree:
      return upstream ? add(point / 2) : add_range({2 * point, 2 * point + 2});
    case Pattern::all_to_all:
      return add_range(live);
    case Pattern::fft:
      for (const long side : {-1, 0, 1}) add(point + side * (1L << ((step - 1) % period())));
      return;
    case Pattern::nearest:
    case Pattern::random_nearest:
      if (radix_ > 0) add_window(radix_ / 2, (radix_ - 1) / 2);
      if (pattern_ == Pattern::nearest) return;
      std::erase_if(points, [&](long other) {
        const long from = upstream ? other : point;
        const long to = upstream ? point : other;
        return other != point && hashed_fraction({index_, step % period(), from, to}) >= fraction_;
      });
      return;
    case Pattern::stencil_1d_periodic:
      for (const long side : {-1, 0, 1}) add(wrapped(point + side, width()));
      break;
    case Pattern::spread:
      if (radix_ > width()) return add_range(live);
      for (long i = 0; i < radix_; ++i) {
        const long offset = i * width() / radix_ + (i > 0 ? step % period() : 0);
        add(wrapped(point + sign * offset, width()));
      }
      break;
  }
  std::ranges::sort(points);
  points.erase(std::unique(points.begin(), points.end()), points.end());
}

void TaskGraph::inputs(long step, long point, std::vector<long>& points) const {
  neighbours(step, point, true, points);
}

void TaskGraph::consumers(long step, long point, std::vector<long>& points) const {
  neighbours(step + 1, point, false, points);
}

long TaskGraph::iterations(long step, long point) const {
  if (kernel_ != GraphKernel::load_imbalance) return iterations_;
  const double offset = (hashed_fraction({index_, step, point}) - 0.5) * imbalance_;
  return std::lround((1 + offset) * static_cast<double>(iterations_));
}

long TaskGraph::flops(long step, long point) const {
  if (kernel_ == GraphKernel::compute_bound2) return 64 * iterations_;
  const bool computes =
      kernel_ == GraphKernel::compute_bound || kernel_ == GraphKernel::load_imbalance;
  return computes ? 128 * iterations(step, point) + 64 : 0;
}

long TaskGraph::memory_bytes() const {
  if (kernel_ != GraphKernel::memory_bound) return 0;
  const __int128 bytes = static_cast<__int128>(run_[arguments::scratch_bytes]) * iterations_ /
                         run_[arguments::samples];
  return static_cast<long>(std::min<__int128>(bytes, std::numeric_limits<long>::max()));
}

GraphTotals totals_of(const TaskGraph& graph) {
  GraphTotals totals;
  std::vector<long> inputs;
  for (long step = 0; step < graph.steps(); ++step) {
    const Range live = graph.live_points(step);
    for (long point = live.first; point < live.end; ++point) {
      graph.inputs(step, point, inputs);
      ++totals.tasks;
      totals.dependencies += std::ssize(inputs);
      totals.flops += graph.flops(step, point);
      totals.memory_bytes += graph.memory_bytes();
    }
  }
  return totals;
}

}  // namespace orrery::scenarios
