#pragma once

#include <coroutine>
#include <exception>
#include <utility>

namespace orrery::real::mpp {

/// A coroutine that starts when it is awaited, and passes its exception to whoever awaits it.
class [[nodiscard]] Event {
 public:
  // NOLINTBEGIN(readability-identifier-naming, readability-convert-member-functions-to-static)
  struct promise_type {
    std::coroutine_handle<> caller = std::noop_coroutine();
    std::exception_ptr failure{};

    struct ResumeCaller : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().caller;
      }
    };

    Event get_return_object() { return Event(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { failure = std::current_exception(); }
  };

  bool await_ready() const noexcept { return false; }
  // NOLINTEND(readability-identifier-naming, readability-convert-member-functions-to-static)

  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) noexcept {
    handle_.promise().caller = caller;
    return handle_;
  }

  void await_resume() const {
    if (handle_.promise().failure) std::rethrow_exception(handle_.promise().failure);
  }

  Event() = default;
  Event(Event&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Event& operator=(Event&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Event() {
    if (handle_) handle_.destroy();
  }

 private:
  friend class Executor;
  using Handle = std::coroutine_handle<promise_type>;

  explicit Event(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace orrery::real::mpp
