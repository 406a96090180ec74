#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "scenarios/collectives/collective.hpp"
#include "scenarios/forms/call.hpp"
#include "scenarios/forms/grid.hpp"

// The form of a program whose ranks all go through the same phases. It says what all ranks do at
// once, so its size need not grow with theirs.

namespace orrery::scenarios {

/// A number for each rank, which is usually the same for all. Cheap to copy.
class RankValues {
 public:
  RankValues() : RankValues(0.0) {}
  explicit RankValues(double for_all) : mean_(for_all), largest_(for_all) {}
  explicit RankValues(std::vector<double> each);

  double operator[](long rank) const { return each_ ? (*each_)[rank] : mean_; }
  bool varies() const { return each_ != nullptr; }
  double mean() const { return mean_; }
  double largest() const { return largest_; }

 private:
  double mean_;
  double largest_;
  std::shared_ptr<const std::vector<double>> each_;
};

struct Computing {
  /// Its position among the application's kernels.
  std::uint8_t kernel = 0;
  RankValues units;
  RankValues launches;
};

/// Each rank sends to the one at this offset, and receives from the opposite one.
struct Neighbour {
  Triple offset{};
  /// By the sender.
  RankValues bytes;
};

struct Exchanging {
  /// A rank ends one before it starts the next.
  std::vector<std::vector<Neighbour>> stages;
  /// Otherwise a message without bytes is left out.
  bool sends_empty = false;

  /// Whom the rank at `place` sends to, if anyone.
  std::optional<long> receiver(const Grid& grid, long rank, const Triple& place,
                               const Neighbour& neighbour) const {
    const std::optional<long> to = grid.rank_at(place, neighbour.offset);
    return to == rank || (!sends_empty && neighbour.bytes[rank] == 0) ? std::nullopt : to;
  }
};

struct Collecting {
  CollectiveKind kind = CollectiveKind::barrier;
  long bytes = 0;
  /// Each line of the grid along it makes a call of its own.
  std::optional<int> axis{};
  Algorithm algorithm = Algorithm::automatic;

  long members(const Grid& grid) const { return axis ? grid.sides[*axis] : grid.ranks(); }

  auto operator<=>(const Collecting&) const = default;
};

/// One phase with its quantities worked out.
struct Activity {
  /// Its position among the application's phases.
  int phase = 0;
  std::variant<Computing, Exchanging, Collecting> what;
  /// It goes on in the background.
  bool overlaps = false;
};

struct PhasedStep {
  struct Turn {
    int activity = 0;
    /// After it, ranks wait for the background, and that time belongs to this phase.
    std::optional<int> awaited_phase{};
  };

  std::vector<Activity> activities;
  std::vector<Turn> turns;
  /// That a rank works on; 0 if that is unknown.
  RankValues memory_bytes;

  /// What one of `devices` that share a rank's computing has to do.
  Work work_of(const Computing& computing, long rank, long devices) const;

  /// How many turns each activity has.
  std::vector<long> visits() const;

  bool varies_by_rank() const;
};

/// One step that stands for others like it.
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

  /// Their counts add up to the run's steps.
  virtual std::vector<StepClass> step_classes() const = 0;

  /// The steps after which all repeats, or 0 if it does not within the run.
  virtual long period() const = 0;

  /// Equal for equal steps.
  virtual std::vector<long> signature(long step) const = 0;
};

}  // namespace orrery::scenarios
