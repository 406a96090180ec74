// Small programs of the usual kinds, for `infer` to describe: KIND SIDE STEPS.

#include <mpi.h>

#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/record/mpi_program.hpp"

namespace {

using orrery::testing::check;
using orrery::testing::Communicator;
using orrery::testing::World;

class Program {
 public:
  Program(const World& world, int side) : rank_(world.rank), ranks_(world.size), side_(side) {}

  /// Faces in a box with walls, hidden behind the interior's update, and a norm now and then.
  void stencil(int steps) {
    const Communicator grid = cartesian(3, false);
    for (int step = 0; step < steps; ++step) {
      std::vector<MPI_Request> requests;
      for (int axis = 0; axis < 3; ++axis) {
        for (const int direction : {-1, 1}) {
          const auto [from, to] = shifted(grid, axis, direction);
          const int count = cells() / (side_ / sides_[axis]);
          double* in = room(1 + requests.size());
          check(MPI_Irecv(in, count, MPI_DOUBLE, from, 0, *grid, &requests.emplace_back()));
          check(MPI_Isend(room(0), count, MPI_DOUBLE, to, 0, *grid, &requests.emplace_back()));
        }
      }
      compute(cells());
      check(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
      if (step % 10 == 9) sum();
    }
  }

  /// All 26 neighbours in a box with walls, which ranks start on in different places.
  void diagonals(int steps) {
    const Communicator grid = cartesian(3, false);
    std::array<int, 3> own{};
    check(MPI_Cart_coords(*grid, rank_, 3, own.data()));
    for (int step = 0; step < steps; ++step) {
      std::vector<MPI_Request> requests;
      double* in = room(1);
      for (int other = 0; other < ranks_; ++other) {
        std::array<int, 3> theirs{};
        check(MPI_Cart_coords(*grid, other, 3, theirs.data()));
        int count = other == rank_ ? 0 : 1;
        for (int axis = 0; axis < 3; ++axis)
          count *= own[axis] == theirs[axis]                 ? side_
                   : std::abs(own[axis] - theirs[axis]) == 1 ? 1
                                                             : 0;
        if (count == 0) continue;
        check(MPI_Irecv(std::exchange(in, in + count), count, MPI_DOUBLE, other, 0, *grid,
                        &requests.emplace_back()));
        check(MPI_Isend(room(0), count, MPI_DOUBLE, other, 0, *grid, &requests.emplace_back()));
      }
      check(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
      compute(side_ * side_ * side_);
    }
  }

  /// Three levels on a torus, with a line of code for each direction.
  void multigrid(int steps) {
    const Communicator grid = cartesian(2, true);
    for (int step = 0; step < steps; ++step) {
      for (const int coarseness : {1, 2, 4, 2, 1}) {
        swap(grid, 0, -1, side_ / sides_[1] / coarseness);
        swap(grid, 0, 1, side_ / sides_[1] / coarseness);
        swap(grid, 1, -1, side_ / sides_[0] / coarseness);
        swap(grid, 1, 1, side_ / sides_[0] / coarseness);
        compute(side_ * side_ / ranks_ / coarseness / coarseness);
      }
      sum();
    }
  }

  /// Each block of bodies visits every rank.
  void ring(int steps) {
    const Communicator line = cartesian(1, true);
    for (int step = 0; step < steps; ++step) {
      for (int hop = 1; hop < ranks_; ++hop) {
        swap(line, 0, 1, 4 * side_ / ranks_);
        compute(side_ / ranks_ * (side_ / ranks_));
      }
      sum();
    }
  }

  void pencils(int steps) {
    const Communicator grid = cartesian(2, false);
    std::vector<Communicator> lines(2);
    for (const int axis : {0, 1})
      check(MPI_Cart_sub(*grid, std::array{axis == 0 ? 1 : 0, axis}.data(), lines[axis].target()));
    for (int step = 0; step < steps; ++step) {
      for (const int axis : {0, 1}) {
        compute(cells());
        const int count = cells() / sides_[axis];
        check(MPI_Alltoall(room(0), count, MPI_FLOAT, room(1), count, MPI_FLOAT, *lines[axis]));
      }
    }
  }

  /// Every third rank sends to one that changes from step to step.
  void scattered(int steps) {
    for (int step = 0; step < steps; ++step) {
      const int distance = 1 + step * step % (ranks_ - 1);
      const int to = rank_ % 3 == 0 ? (rank_ + distance) % ranks_ : MPI_PROC_NULL;
      const int from = (rank_ + ranks_ - distance) % ranks_;
      check(MPI_Sendrecv(room(0), 1 + rank_, MPI_DOUBLE, to, 0, room(1), ranks_, MPI_DOUBLE,
                         from % 3 == 0 ? from : MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE));
      compute(side_);
      sum();
    }
  }

  /// From 8 ranks on, it also balances its load.
  void growing(int steps) {
    for (int step = 0; step < steps; ++step) {
      compute(cells());
      sum();
      if (ranks_ >= 8)
        check(MPI_Alltoall(room(0), 8, MPI_DOUBLE, room(1), 8, MPI_DOUBLE, MPI_COMM_WORLD));
    }
  }

  /// What a program does before its first step.
  void read_input() {
    for (int line = 0; line < 30; ++line)
      check(MPI_Bcast(room(0), 80, MPI_CHAR, 0, MPI_COMM_WORLD));
  }

 private:
  Communicator cartesian(int axes, bool periodic) {
    check(MPI_Dims_create(ranks_, axes, sides_.data()));
    const int wraps = periodic ? 1 : 0;
    Communicator grid;
    check(MPI_Cart_create(MPI_COMM_WORLD, axes, sides_.data(),
                          std::array{wraps, wraps, wraps}.data(), 0, grid.target()));
    return grid;
  }

  static std::pair<int, int> shifted(const Communicator& grid, int axis, int direction) {
    std::pair<int, int> ends;
    check(MPI_Cart_shift(*grid, axis, direction, &ends.first, &ends.second));
    return ends;
  }

  [[gnu::noinline]] void swap(const Communicator& grid, int axis, int direction, int count) {
    const auto [from, to] = shifted(grid, axis, direction);
    check(MPI_Sendrecv(room(0), count, MPI_DOUBLE, to, 0, room(1), count, MPI_DOUBLE, from, 0,
                       *grid, MPI_STATUS_IGNORE));
  }

  void sum() {
    check(MPI_Allreduce(MPI_IN_PLACE, &value_, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
  }

  void compute(int items) {
    for (int item = 0; item < items; ++item) value_ = std::sqrt(value_ + item);
  }

  int cells() const { return side_ * side_ / ranks_ * side_; }
  double* room(std::size_t index) { return &buffer_[index * room_doubles]; }

  static constexpr std::size_t room_doubles = 1 << 17;
  int rank_;
  int ranks_;
  int side_;
  std::array<int, 3> sides_{};
  std::vector<double> buffer_ = std::vector<double>(13 * room_doubles);
  double value_ = 1;
};

}  // namespace

int main(int argc, char** argv) {
  const World world;
  if (argc != 4) return 2;
  const std::map<std::string, void (Program::*)(int)> kinds{
      {"stencil", &Program::stencil},     {"diagonals", &Program::diagonals},
      {"multigrid", &Program::multigrid}, {"ring", &Program::ring},
      {"pencils", &Program::pencils},     {"scattered", &Program::scattered},
      {"growing", &Program::growing}};
  Program program(world, std::stoi(argv[2]));
  program.read_input();
  std::invoke(kinds.at(argv[1]), program, std::stoi(argv[3]));
}
