#include "nbody/cpu/thread_team.hpp"

namespace orrery::nbody {

ThreadTeam::ThreadTeam(long members) {
  try {
    for (long member = 1; member < members; ++member) {
      threads_.emplace_back([this, member] { serve(member); });
    }
  } catch (...) {
    dismiss();
    throw;
  }
}

ThreadTeam::~ThreadTeam() { dismiss(); }

void ThreadTeam::run(const std::function<void(long)>& work) {
  work_ = &work;
  busy_ = static_cast<int>(threads_.size());
  ++round_;
  round_.notify_all();
  work(0);
  for (int busy = busy_; busy != 0; busy = busy_) busy_.wait(busy);
}

void ThreadTeam::serve(long member) {
  for (int seen = 0;;) {
    round_.wait(seen);
    seen = round_;
    if (work_ == nullptr) return;
    (*work_)(member);
    if (--busy_ == 0) busy_.notify_one();
  }
}

void ThreadTeam::dismiss() {
  work_ = nullptr;
  ++round_;
  round_.notify_all();
}

}  // namespace orrery::nbody
