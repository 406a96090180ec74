#pragma once

#include <mpi.h>

#include <span>
#include <type_traits>
#include <vector>

#include "real/mpi/world.hpp"
#include "real/mpp/proxy/executor.hpp"

namespace orrery::real::mpp {

/// Non-blocking messages under one tag. Awaiting the object waits for all that were started, and
/// their buffers must live until then.
class Messages {
 public:
  Messages(Executor& executor, int tag) : executor_(executor), tag_(tag) {}

  void send_bytes(int rank, const void* data, std::size_t bytes) {
    mpi::check(MPI_Isend(data, static_cast<int>(bytes), MPI_BYTE, rank, tag_, MPI_COMM_WORLD,
                         &requests_.emplace_back()));
  }

  void receive_bytes(int rank, void* data, std::size_t bytes) {
    mpi::check(MPI_Irecv(data, static_cast<int>(bytes), MPI_BYTE, rank, tag_, MPI_COMM_WORLD,
                         &requests_.emplace_back()));
  }

  /// Sends one message per value, as MPP does with an event's arguments.
  template <class... Value>
  void send([[maybe_unused]] int rank, Value&... values) {
    static_assert((std::is_trivially_copyable_v<Value> && ...));
    (send_bytes(rank, &values, sizeof values), ...);
  }

  template <class... Value>
  void receive(int rank, Value&... values) {
    static_assert((std::is_trivially_copyable_v<Value> && ...));
    (receive_bytes(rank, &values, sizeof values), ...);
  }

  struct Awaiter : std::suspend_always {
    Messages* messages;
    bool await_ready() const { return messages->already_done(); }
    void await_suspend(std::coroutine_handle<> sleeper) const { messages->hand_over(sleeper); }
  };

  Awaiter operator co_await() { return {{}, this}; }

 private:
  /// Small sends, and receives of what has arrived, need no trip through the executor.
  bool already_done() {
    int done = 0;
    mpi::check(MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done,
                           MPI_STATUSES_IGNORE));
    std::erase(requests_, MPI_REQUEST_NULL);
    return requests_.empty();
  }

  void hand_over(std::coroutine_handle<> sleeper) {
    waiter_.sleeper = sleeper;
    for (MPI_Request request : requests_) executor_.watch(request, waiter_);
    requests_.clear();
  }

  Executor& executor_;
  int tag_;
  std::vector<MPI_Request> requests_;
  Executor::Waiter waiter_;
};

}  // namespace orrery::real::mpp
