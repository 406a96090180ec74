#pragma once

#include <bit>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "scenarios/collectives/collective.hpp"
#include "scenarios/forms/call.hpp"
#include "scenarios/forms/grid.hpp"
#include "scenarios/run.hpp"

// Phases describe a program whose ranks all go through the same sequence of phases. They say what
// all ranks do at once, so their size need not grow with the number of ranks.

namespace orrery::scenarios {

/// A number for each rank, which is usually the same for all. Cheap to copy.
class RankValues {
 public:
  RankValues() : RankValues(0.0) {}
  explicit RankValues(double for_all)
      : mean_(for_all), largest_(for_all), fingerprint_(std::bit_cast<long>(for_all)) {}
  explicit RankValues(std::vector<double> each);

  double operator[](long rank) const { return each_ ? (*each_)[rank] : mean_; }
  bool varies() const { return each_ != nullptr; }
  double mean() const { return mean_; }
  double largest() const { return largest_; }

  /// Equal for equal values.
  long fingerprint() const { return fingerprint_; }

 private:
  double mean_;
  double largest_;
  long fingerprint_;
  std::shared_ptr<const std::vector<double>> each_;
};

/// The number of GPUs that share a rank's computing, or 1 if it computes on cores.
inline long devices_of_a_rank(const Run& run) { return run.on_gpu() ? run.workers_per_rank() : 1; }

struct Computing {
  /// An index into the application's kernels.
  std::uint8_t kernel = 0;
  RankValues units;
  RankValues launches;
};

/// Each rank sends to the one at this offset, and receives from the opposite one.
struct Neighbour {
  Triple offset{};
  /// The message size, indexed by the sending rank.
  RankValues bytes;
};

struct Exchanging {
  /// A rank completes each stage before it starts the next.
  std::vector<std::vector<Neighbour>> stages;
  /// Whether messages of 0 bytes are sent. By default they are skipped.
  bool sends_empty = false;
  /// Whether the first part of an offset counts ranks, round all of them, and not grid positions.
  bool is_by_rank = false;
  /// How often it is done in a row. All ranks go through such rounds alike, so one stands for all.
  long rounds = 1;

  std::optional<long> rank_at(const Grid& grid, long rank, const Triple& place,
                              const Triple& offset) const {
    return is_by_rank ? (rank + offset[0] + grid.ranks()) % grid.ranks()
                      : grid.rank_at(place, offset);
  }

  /// Whom the rank at `place` sends to, if anyone.
  std::optional<long> receiver(const Grid& grid, long rank, const Triple& place,
                               const Neighbour& neighbour) const {
    const std::optional<long> to = rank_at(grid, rank, place, neighbour.offset);
    return to == rank || (!sends_empty && neighbour.bytes[rank] == 0) ? std::nullopt : to;
  }
};

struct Collecting {
  CollectiveKind kind = CollectiveKind::barrier;
  long bytes = 0;
  /// If set, each line of ranks along this axis is a communicator with its own call.
  std::optional<int> axis{};
  Algorithm algorithm = Algorithm::automatic;

  long members(const Grid& grid) const { return axis ? grid.sides[*axis] : grid.ranks(); }

  /// Whether ranks can leave it before all have arrived.
  bool has_root() const { return kind == CollectiveKind::bcast || kind == CollectiveKind::reduce; }
};

/// One phase with its formulas evaluated.
struct Activity {
  /// An index into the application's phases.
  int phase = 0;
  std::variant<Computing, Exchanging, Collecting> what;
  /// Whether it runs in the background, overlapping what follows.
  bool overlaps = false;
};

struct PhasedStep {
  struct Turn {
    int activity = 0;
    /// If set, ranks wait for background communication after this turn, and that time is charged to
    /// the phase with this index.
    std::optional<int> awaited_phase{};
  };

  std::vector<Activity> activities;
  std::vector<Turn> turns;
  /// Each rank's working set; 0 if unknown.
  RankValues memory_bytes;

  /// The work of one device, when `devices` of them share a rank's computing.
  Work work_of(const Computing& computing, long rank, long devices) const;

  /// How many turns each activity has.
  std::vector<long> visits() const;

  /// The number of ranks that its collectives make wait for each other.
  long joined_ranks(const Grid& grid) const;

  /// Whether the exchange is a shift that nothing in the step sends back.
  bool goes_one_way(const Exchanging& exchanging) const;
};

/// One step that represents `count` similar steps.
struct StepClass {
  long step = 0;
  double count = 1;
};

class Phases {
 public:
  virtual ~Phases() = default;

  virtual const Grid& grid() const = 0;

  /// Throws InputError for a value that makes no sense.
  virtual PhasedStep step(long step) const = 0;

  /// The classes' counts add up to the run's steps.
  virtual std::vector<StepClass> step_classes() const = 0;

  /// The step that represents this one's class. Empty if the classes come from a sample of the
  /// steps, and none is like it.
  virtual std::optional<long> representative_of(long step) const = 0;

  /// The number of steps after which everything repeats, or 0 if it does not within the run.
  virtual long period() const = 0;

  /// A key that is equal for equal steps.
  virtual std::vector<long> signature(long step) const = 0;
};

}  // namespace orrery::scenarios
