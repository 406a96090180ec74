// Makes every kind of call that the recorder knows, on four ranks: every_call PART.

#include <array>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "tests/record/mpi_program.hpp"

namespace {

using orrery::testing::check;
using orrery::testing::Communicator;
using orrery::testing::World;

/// Round a ring, each message has a tag of its own, and as many ints as that says.
class Calls {
 public:
  explicit Calls(const World& world) : rank_(world.rank) {}

  void messages() {
    MPI_Request request;
    const auto around = [&](int tag, auto send) {
      check(MPI_Irecv(in_, room, MPI_INT, MPI_ANY_SOURCE, tag, world_, &request));
      check(MPI_Barrier(world_));
      check(send(out_, tag, MPI_INT, next_, tag, world_));
      check(MPI_Wait(&request, MPI_STATUS_IGNORE));
    };
    std::vector<char> buffered(4096);
    check(MPI_Buffer_attach(buffered.data(), static_cast<int>(buffered.size())));
    around(1, MPI_Send);
    around(2, MPI_Ssend);
    around(3, MPI_Bsend);
    around(4, MPI_Rsend);
    void* detached = nullptr;
    check(MPI_Buffer_detach(&detached, &number_));
    check(MPI_Sendrecv(out_, 5, MPI_INT, next_, 5, in_, room, MPI_INT, last_, MPI_ANY_TAG, world_,
                       MPI_STATUS_IGNORE));
    check(MPI_Sendrecv_replace(in_, 6, MPI_INT, next_, 6, last_, 6, world_, MPI_STATUS_IGNORE));
    check(MPI_Send(out_, 99, MPI_INT, MPI_PROC_NULL, 99, world_));
    completions();
    probes();
    derived_type_and_communicator();
    check(MPI_Irecv(in_, 1, MPI_INT, last_, 98, world_, &request));
    check(MPI_Cancel(&request));
    check(MPI_Wait(&request, MPI_STATUS_IGNORE));
  }

  void persistent() {
    check(MPI_Recv_init(in_, room, MPI_INT, MPI_ANY_SOURCE, 7, world_, &pair_[0]));
    check(MPI_Send_init(out_, 7, MPI_INT, next_, 7, world_, &pair_[1]));
    for (int round = 0; round < 3; ++round) {
      check(MPI_Startall(2, pair_.data()));
      check(MPI_Waitall(2, pair_.data(), MPI_STATUSES_IGNORE));
    }
    for (MPI_Request& request : pair_) check(MPI_Request_free(&request));
  }

  void collectives() {
    const std::array counts{1, 2, 3, 6};
    const std::array places{0, 10, 20, 30};
    const std::array<int, 4> own{counts[rank_], counts[rank_], counts[rank_], counts[rank_]};
    check(MPI_Barrier(world_));
    check(MPI_Bcast(in_, 2, MPI_INT, 1, world_));
    check(MPI_Reduce(out_, in_, 3, MPI_INT, MPI_SUM, 2, world_));
    check(MPI_Allreduce(MPI_IN_PLACE, in_, 4, MPI_INT, MPI_SUM, world_));
    check(MPI_Scan(out_, in_, 5, MPI_INT, MPI_SUM, world_));
    check(MPI_Gather(rank_ == 3 ? MPI_IN_PLACE : out_, 6, MPI_INT, in_, 6, MPI_INT, 3, world_));
    check(
        MPI_Gatherv(out_, own[0], MPI_INT, in_, counts.data(), places.data(), MPI_INT, 0, world_));
    check(MPI_Scatter(out_, 7, MPI_INT, in_, 7, MPI_INT, 0, world_));
    check(
        MPI_Scatterv(out_, counts.data(), places.data(), MPI_INT, in_, own[0], MPI_INT, 0, world_));
    check(MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in_, 8, MPI_INT, world_));
    check(
        MPI_Allgatherv(out_, own[0], MPI_INT, in_, counts.data(), places.data(), MPI_INT, world_));
    check(MPI_Alltoall(out_, 9, MPI_INT, in_, 9, MPI_INT, world_));
    check(MPI_Alltoallv(out_, counts.data(), places.data(), MPI_INT, in_, own.data(), places.data(),
                        MPI_INT, world_));
    check(MPI_Reduce_scatter(out_, in_, counts.data(), MPI_INT, MPI_SUM, world_));
    check(MPI_Reduce_scatter_block(out_, in_, 10, MPI_INT, MPI_SUM, world_));
    check(MPI_Iallreduce(out_, in_, 11, MPI_INT, MPI_SUM, world_, pair_.data()));
    check(MPI_Wait(pair_.data(), MPI_STATUS_IGNORE));
    Communicator line;
    check(MPI_Cart_create(world_, 1, std::array{4}.data(), std::array{0}.data(), 0, line.target()));
    check(MPI_Neighbor_alltoall(out_, 12, MPI_INT, in_, 12, MPI_INT, *line));
  }

  /// Each of these sends one int from every rank, and MPI 4 has two more ways.
  void rare() {
    Communicator half;
    Communicator between;
    check(MPI_Comm_split(world_, rank_ % 2, rank_, half.target()));
    check(MPI_Intercomm_create(*half, 0, world_, 1 - rank_ % 2, 0, between.target()));
    check(MPI_Sendrecv_replace(in_, 1, MPI_INT, rank_ / 2, 0, MPI_ANY_SOURCE, 0, *between,
                               MPI_STATUS_IGNORE));
    Communicator copy;
    check(MPI_Comm_idup(world_, copy.target(), pair_.data()));
    check(MPI_Wait(pair_.data(), MPI_STATUS_IGNORE));
    std::thread([&] {
      check(MPI_Sendrecv_replace(in_, 1, MPI_INT, next_, 0, last_, 0, *copy, MPI_STATUS_IGNORE));
    }).join();
    Communicator graph;
    check(MPI_Dist_graph_create_adjacent(world_, 1, &last_, out_, 1, &next_, out_, MPI_INFO_NULL, 0,
                                         graph.target()));
    check(MPI_Neighbor_allgather(out_, 1, MPI_INT, in_, 1, MPI_INT, *graph));
#if MPI_VERSION >= 4
    check(MPI_Sendrecv_replace_c(in_, 1, MPI_INT, next_, 0, last_, 0, world_, MPI_STATUS_IGNORE));
    check(
        MPI_Isendrecv(out_, 1, MPI_INT, next_, 0, in_, 1, MPI_INT, last_, 0, world_, pair_.data()));
    check(MPI_Wait(pair_.data(), MPI_STATUS_IGNORE));
    check(MPI_Allreduce_init(out_, in_, 5, MPI_INT, MPI_SUM, world_, MPI_INFO_NULL, pair_.data()));
    check(MPI_Start(pair_.data()));
    check(MPI_Wait(pair_.data(), MPI_STATUS_IGNORE));
    check(MPI_Request_free(pair_.data()));
#endif
    if (rank_ == 0) std::printf("%d\n", MPI_VERSION);
  }

  /// Each way to synchronise has a transfer of its own size, to the next rank.
  void one_sided() {
    MPI_Win window;
    int* memory = nullptr;
    check(
        MPI_Win_allocate(room * sizeof(int), sizeof(int), MPI_INFO_NULL, world_, &memory, &window));
    check(MPI_Win_fence(0, window));
    check(MPI_Put(out_, 2, MPI_INT, next_, 0, 2, MPI_INT, window));
    check(MPI_Put(out_, 99, MPI_INT, MPI_PROC_NULL, 0, 99, MPI_INT, window));
    check(MPI_Win_fence(MPI_MODE_NOSUCCEED, window));

    std::array<MPI_Group, 3> groups{};
    check(MPI_Comm_group(world_, groups.data()));
    check(MPI_Group_incl(groups[0], 1, &last_, &groups[1]));
    check(MPI_Group_incl(groups[0], 1, &next_, &groups[2]));
    check(MPI_Win_post(groups[1], 0, window));
    check(MPI_Win_start(groups[2], 0, window));
    check(MPI_Get(in_, 3, MPI_INT, next_, 0, 3, MPI_INT, window));
    check(MPI_Win_complete(window));
    check(MPI_Win_wait(window));
    for (MPI_Group& group : groups) check(MPI_Group_free(&group));
    check(MPI_Barrier(world_));

    check(MPI_Win_lock_all(0, window));
    check(MPI_Accumulate(out_, 4, MPI_INT, next_, 0, 4, MPI_INT, MPI_SUM, window));
    check(MPI_Fetch_and_op(out_, in_, MPI_INT, next_, 0, MPI_SUM, window));
    check(MPI_Win_flush(next_, window));
    check(MPI_Rget(in_, 5, MPI_INT, next_, 0, 5, MPI_INT, window, pair_.data()));
    check(MPI_Wait(pair_.data(), MPI_STATUS_IGNORE));
    check(MPI_Win_unlock_all(window));
    check(MPI_Win_free(&window));
  }

  void deadlock() { check(MPI_Recv(in_, 1, MPI_INT, last_, 13, world_, MPI_STATUS_IGNORE)); }

 private:
  void post(int tag) {
    check(MPI_Irecv(in_, room, MPI_INT, MPI_ANY_SOURCE, tag, world_, &pair_[0]));
    check(MPI_Isend(out_, tag, MPI_INT, next_, tag, world_, &pair_[1]));
  }

  void completions() {
    std::array<int, 2> indices{};
    std::array<MPI_Status, 2> statuses{};
    const std::vector<std::function<int()>> ways{
        [&] { return MPI_Waitall(2, pair_.data(), statuses.data()); },
        [&] { return MPI_Waitany(2, pair_.data(), &number_, MPI_STATUS_IGNORE); },
        [&] {
          return MPI_Waitsome(2, pair_.data(), &number_, indices.data(), MPI_STATUSES_IGNORE);
        },
        [&] { return MPI_Testall(2, pair_.data(), &flag_, MPI_STATUSES_IGNORE); },
        [&] { return MPI_Testany(2, pair_.data(), &number_, &flag_, statuses.data()); },
        [&] { return MPI_Testsome(2, pair_.data(), &number_, indices.data(), statuses.data()); },
        [&] {
          return MPI_Test(&pair_[pair_[0] == MPI_REQUEST_NULL ? 1 : 0], &flag_, MPI_STATUS_IGNORE);
        }};
    for (int tag = 10; const auto& way : ways) {
      post(tag++);
      while (pair_[0] != MPI_REQUEST_NULL || pair_[1] != MPI_REQUEST_NULL) check(way());
    }
  }

  void probes() {
    MPI_Status status;
    MPI_Message message;
    for (const int tag : {20, 21, 22, 23}) check(MPI_Send(out_, tag, MPI_INT, next_, tag, world_));
    check(MPI_Probe(MPI_ANY_SOURCE, 20, world_, &status));
    check(MPI_Recv(in_, room, MPI_INT, status.MPI_SOURCE, 20, world_, MPI_STATUS_IGNORE));
    for (flag_ = 0; flag_ == 0;) check(MPI_Iprobe(last_, 21, world_, &flag_, MPI_STATUS_IGNORE));
    check(MPI_Recv(in_, room, MPI_INT, MPI_ANY_SOURCE, 21, world_, &status));
    check(MPI_Mprobe(MPI_ANY_SOURCE, 22, world_, &message, MPI_STATUS_IGNORE));
    check(MPI_Mrecv(in_, room, MPI_INT, &message, MPI_STATUS_IGNORE));
    for (flag_ = 0; flag_ == 0;)
      check(MPI_Improbe(last_, MPI_ANY_TAG, world_, &flag_, &message, &status));
    check(MPI_Imrecv(in_, room, MPI_INT, &message, pair_.data()));
    check(MPI_Wait(pair_.data(), MPI_STATUS_IGNORE));
  }

  /// In the reversed communicator, the next rank of the world is the one before.
  void derived_type_and_communicator() {
    Communicator reversed;
    check(MPI_Comm_split(world_, 0, -rank_, reversed.target()));
    MPI_Datatype every_other;
    check(MPI_Type_vector(15, 1, 2, MPI_INT, &every_other));
    check(MPI_Type_commit(&every_other));
    check(MPI_Sendrecv(out_, 2, every_other, 3 - next_, 30, in_, room, MPI_INT, MPI_ANY_SOURCE, 30,
                       *reversed, MPI_STATUS_IGNORE));
    check(MPI_Type_free(&every_other));
  }

  static constexpr int room = 100;
  MPI_Comm world_ = MPI_COMM_WORLD;
  int rank_;
  int next_ = (rank_ + 1) % 4;
  int last_ = (rank_ + 3) % 4;
  std::vector<int> buffers_ = std::vector<int>(2L * room);
  int* out_ = buffers_.data();
  int* in_ = out_ + room;
  std::array<MPI_Request, 2> pair_{};
  int flag_ = 0;
  int number_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  const World world;
  if (argc != 2 || world.size != 4) {
    std::puts("four ranks and one part, please");
    return 3;
  }
  const std::map<std::string, void (Calls::*)()> parts{
      {"messages", &Calls::messages},       {"persistent", &Calls::persistent},
      {"collectives", &Calls::collectives}, {"rare", &Calls::rare},
      {"one_sided", &Calls::one_sided},     {"deadlock", &Calls::deadlock}};
  Calls calls(world);
  std::invoke(parts.at(argv[1]), calls);
}
