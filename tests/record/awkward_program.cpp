// Programs for two ranks whose time is easily lost: awkward_program PART.

#include <chrono>
#include <cstdio>
#include <ctime>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "tests/record/mpi_program.hpp"

// No MPI has both of these, and a portable program asks for each before it calls it.
extern "C" [[gnu::weak]] void weak_large_count() asm("MPI_Allreduce_c");
extern "C" [[gnu::weak]] void weak_extension() asm("MPIX_Allreduce_init");

namespace {

using orrery::testing::check;
using orrery::testing::World;

constexpr int message_bytes = 65'536;

void burn(double seconds) {
  const auto now = [] {
    timespec time{};
    check(::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time));
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  };
  for (const double end = now() + seconds; now() < end;) continue;
}

void ping_pong(int rank, int tag, int rounds) {
  std::vector<char> bytes(message_bytes);
  for (int turn = rank; turn < 2 * rounds + rank; ++turn) {
    check(turn % 2 == 0
              ? MPI_Send(bytes.data(), message_bytes, MPI_CHAR, 1 - rank, tag, MPI_COMM_WORLD)
              : MPI_Recv(bytes.data(), message_bytes, MPI_CHAR, 1 - rank, tag, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE));
  }
}

void send_while_finalising(int /*rank*/) {
  int key = 0;
  const auto at_end = [](MPI_Comm, int, void*, void*) {
    int rank = 0;
    check(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    ping_pong(rank, 0, 5);
    return 0;
  };
  check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_end, &key, nullptr));
  check(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr));
}

void send_from_two_threads(int rank) {
  const std::jthread other([=] { ping_pong(rank, 1, 20); });
  ping_pong(rank, 0, 20);
}

/// The caller sleeps while its worker computes for 0.2 s in all.
void compute_on_a_worker(int /*rank*/) {
  for (int step = 0; step < 10; ++step) {
    std::jthread(burn, 0.02).join();
    check(MPI_Barrier(MPI_COMM_WORLD));
  }
}

/// It waits at least 0.2 s for a request that no call of MPI's has started.
void wait_for_an_own_request(int /*rank*/) {
  MPI_Request request;
  const auto query = [](void*, MPI_Status* status) { return MPI_Status_set_cancelled(status, 0); };
  check(MPI_Grequest_start(
      query, [](void*) { return 0; }, [](void*, int) { return 0; }, nullptr, &request));
  const std::jthread helper([own = request] {
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    check(MPI_Grequest_complete(own));
  });
  check(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

void write_a_file(int rank) {
  MPI_File file;
  MPI_Request request;
  const std::vector<char> bytes(message_bytes);
  const std::string name = std::getenv("AWKWARD_FILE");
  check(MPI_File_open(MPI_COMM_WORLD, name.c_str(), MPI_MODE_CREATE | MPI_MODE_WRONLY,
                      MPI_INFO_NULL, &file));
  check(MPI_File_iwrite_at(file, MPI_Offset{rank} * message_bytes, bytes.data(), message_bytes,
                           MPI_CHAR, &request));
  check(MPI_Wait(&request, MPI_STATUS_IGNORE));
  check(MPI_File_close(&file));
}

void say_which_names_exist(int rank) {
  if (rank == 0)
    std::printf("%d %d\n", weak_large_count == nullptr ? 0 : 1, weak_extension == nullptr ? 0 : 1);
}

}  // namespace

int main(int argc, char** argv) {
  const World world(MPI_THREAD_MULTIPLE);
  if (argc != 2 || world.size != 2) return 3;
  const std::map<std::string, void (*)(int)> parts{{"finalising", send_while_finalising},
                                                   {"threads", send_from_two_threads},
                                                   {"worker", compute_on_a_worker},
                                                   {"request", wait_for_an_own_request},
                                                   {"file", write_a_file},
                                                   {"names", say_which_names_exist}};
  parts.at(argv[1])(world.rank);
}
