#include "real/mpi/world.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <cstdlib>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "real/machine.hpp"
#include "support/error.hpp"

namespace orrery::real::mpi {
namespace {

/// Every rank's items, one after another, on `root`.
template <class Items>
Items concatenated(const Items& own, MPI_Comm communicator, int root) {
  constexpr long item_bytes = sizeof(typename Items::value_type);
  const bool is_root = rank_in(communicator) == root;
  const int own_size = to_count(std::ssize(own) * item_bytes);
  std::vector<int> sizes(size_of(communicator));
  check(MPI_Gather(&own_size, 1, MPI_INT, sizes.data(), 1, MPI_INT, root, communicator));
  std::vector<int> offsets;
  long total = 0;
  for (const int size : sizes) offsets.push_back(to_count(std::exchange(total, total + size)));
  Items all;
  all.resize(is_root ? total / item_bytes : 0);
  check(MPI_Gatherv(own.data(), own_size, MPI_BYTE, all.data(), sizes.data(), offsets.data(),
                    MPI_BYTE, root, communicator));
  return all;
}

[[noreturn]] void end_job(int exit_code) {
  // On an abort, MPICH's launcher drops any output that it has not yet forwarded.
  if (!this_machine().simulated()) std::this_thread::sleep_for(std::chrono::milliseconds(300));
  MPI_Abort(MPI_COMM_WORLD, exit_code);
  std::_Exit(exit_code);
}

}  // namespace

void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  if (MPI_Error_string(code, text.data(), &length) != MPI_SUCCESS) length = 0;
  throw std::runtime_error("MPI failed: " + std::string(text.data(), length));
}

int to_count(long count) {
  if (count > INT_MAX) {
    throw InputError(fmt::format(
        "a message of {} bytes is past MPI's limit of 2 GiB; choose a smaller run", count));
  }
  return static_cast<int>(count);
}

int rank_in(MPI_Comm communicator) {
  int rank = 0;
  check(MPI_Comm_rank(communicator, &rank));
  return rank;
}

int size_of(MPI_Comm communicator) {
  int size = 0;
  check(MPI_Comm_size(communicator, &size));
  return size;
}

void Requests::wait_for_all() {
  check(MPI_Waitall(to_count(std::ssize(handles)), handles.data(), MPI_STATUSES_IGNORE));
}

bool Requests::have_all_ended() {
  int ended = 0;
  check(MPI_Testall(to_count(std::ssize(handles)), handles.data(), &ended, MPI_STATUSES_IGNORE));
  return ended != 0;
}

Communicator::Communicator(int colour, int place) {
  check(MPI_Comm_split(MPI_COMM_WORLD, colour, place, &handle_));
}

// Freeing is collective, so a rank that is failing must not wait for the others.
Communicator::~Communicator() {
  if (handle_ == MPI_COMM_WORLD || std::uncaught_exceptions() > 0) return;
  if (MPI_Comm_free(&handle_) != MPI_SUCCESS)
    std::fputs("MPI could not free a communicator\n", stderr);
}

Requests::~Requests() {
  // After a failure some requests may be active, and the job is about to end anyway.
  if (std::uncaught_exceptions() > 0) return;
  for (MPI_Request& request : handles) {
    if (request != MPI_REQUEST_NULL && MPI_Request_free(&request) != MPI_SUCCESS) end_job(1);
  }
}

int run_mpi_program(int argc, char** argv, int thread_level, const Measure& measure) {
  int granted_level = 0;
  if (MPI_Init_thread(&argc, &argv, thread_level, &granted_level) != MPI_SUCCESS) return 1;
  const int exit_code = run_program(argc, argv, [&](const Request& request) {
    check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    if (granted_level < thread_level && !this_machine().simulated()) {
      throw InputError(library_version() +
                       " lacks the thread support that this runtime needs; build with another MPI");
    }
    return measure(request);
  });
  if (exit_code != 0) end_job(exit_code);
  return MPI_Finalize() == MPI_SUCCESS ? 0 : 1;
}

void require_ranks(long ranks) {
  if (size_of(MPI_COMM_WORLD) == ranks) return;
  throw InputError(fmt::format(
      "this run needs {} ranks and was started with {}; check that the launcher belongs to {}",
      ranks, size_of(MPI_COMM_WORLD), library_version()));
}

std::string library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  check(MPI_Get_library_version(text.data(), &length));
  // Cut off the details, which Open MPI puts after a comma and MPICH on further lines.
  std::string version = text.data();
  version = version.substr(0, version.find_first_of(",\n"));
  std::erase(version, ':');
  std::ranges::replace(version, '\t', ' ');
  const auto two_spaces = [](char first, char second) { return first == ' ' && second == ' '; };
  version.erase(std::unique(version.begin(), version.end(), two_spaces), version.end());
  return version;
}

std::optional<Result> combined(Result own, MPI_Comm communicator, int root) {
  const std::array times{own.seconds, own.setup_seconds};
  const std::array counts{own.counts.tasks, own.counts.messages, own.counts.message_bytes};
  std::array<double, 2> longest{};
  std::array<long, 3> sums{};
  check(MPI_Reduce(times.data(), longest.data(), 2, MPI_DOUBLE, MPI_MAX, root, communicator));
  check(MPI_Reduce(counts.data(), sums.data(), 3, MPI_LONG, MPI_SUM, root, communicator));
  const double gpu_joules = own.gpu_joules;
  check(MPI_Reduce(&gpu_joules, &own.gpu_joules, 1, MPI_DOUBLE, MPI_SUM, root, communicator));
  const std::string span_lines = concatenated(
      own.spans.empty() ? "" : scenarios::to_lines({.spans = own.spans}), communicator, root);
  own.worker_tasks = concatenated(own.worker_tasks, communicator, root);
  const std::vector<double> phase_seconds = own.phase_seconds;
  if (!phase_seconds.empty()) {
    check(MPI_Reduce(phase_seconds.data(), own.phase_seconds.data(),
                     to_count(std::ssize(phase_seconds)), MPI_DOUBLE, MPI_SUM, root, communicator));
  }
  if (rank_in(communicator) != root) return std::nullopt;

  for (double& seconds : own.phase_seconds) seconds /= size_of(communicator);
  own.seconds = longest[0];
  own.setup_seconds = longest[1];
  own.counts = {sums[0], sums[1], sums[2]};
  own.spans.clear();
  for (const Result& part : scenarios::ResultReader().read(span_lines)) {
    own.spans.insert(own.spans.end(), part.spans.begin(), part.spans.end());
  }
  return own;
}

std::optional<double> combined(const CpuUse& own, MPI_Comm communicator, int root) {
  return lost_cpu_share(concatenated(std::vector{own}, communicator, root));
}

std::vector<std::byte> gathered(const std::vector<std::byte>& own) {
  return concatenated(own, MPI_COMM_WORLD, 0);
}

}  // namespace orrery::real::mpi
