#include "real/mpp/proxy/head.hpp"

#include <algorithm>
#include <string>

#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::real::mpp {

/// One event in progress: its tag, the messages that it has started, and its replies.
class Head::Call {
 public:
  explicit Call(Head& head)
      : head_(head),
        tag_(take_tag()),
        notices_(head.executor_, notice_tag),
        messages_(head.executor_, tag_) {}

  ~Call() { head_.free_tags_.push_back(tag_); }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  /// Sends the notice and the arguments to the device's proxy, which owes a reply from now on.
  template <class... Value>
  void start(EventKind kind, long device, Value&... arguments) {
    Notice& notice = sent_.at(replies_due_++);
    notice = {kind, tag_, static_cast<int>(device % head_.per_proxy_)};
    notices_.send(head_.proxy_of(device), notice);
    messages_.send(head_.proxy_of(device), arguments...);
    if (head_.replies_due_++ == 0) head_.executor_.spawn(head_.take_replies());
  }

  Messages& messages() { return messages_; }

  Event finish() {
    co_await notices_;
    co_await messages_;
    co_await answered_;
  }

  void accept(const Reply& reply) {
    address_ = reply.address;
    text_ = reply.text.data();
    if (--replies_due_ == 0) answered_.raise(head_.executor_);
  }

  std::byte* address() const { return address_; }
  const std::string& text() const { return text_; }

 private:
  int take_tag() {
    if (head_.free_tags_.empty()) {
      head_.free_tags_.push_back(first_event_tag + static_cast<int>(head_.calls_.size()));
      head_.calls_.emplace_back();
    }
    const int tag = head_.free_tags_.back();
    head_.free_tags_.pop_back();
    head_.calls_[tag - first_event_tag] = this;
    return tag;
  }

  Head& head_;
  int tag_;
  Messages notices_;
  Messages messages_;
  std::array<Notice, 2> sent_{};
  std::size_t replies_due_ = 0;
  Signal answered_;
  std::byte* address_ = nullptr;
  std::string text_;
};

// One receive serves every event, so polling costs the same however many are in progress.
Event Head::take_replies() {
  Messages replies(executor_, reply_tag);
  for (Reply reply; replies_due_ > 0; --replies_due_) {
    replies.receive(MPI_ANY_SOURCE, reply);
    co_await replies;
    if (reply.outcome == Outcome::bad_input) throw InputError(reply.text.data());
    if (reply.outcome == Outcome::failed) throw std::runtime_error(reply.text.data());
    calls_.at(reply.tag - first_event_tag)->accept(reply);
  }
}

Event Head::connect() {
  for (long proxy = proxies_ - 1; proxy >= 0; --proxy) {
    Call call(*this);
    call.start(EventKind::describe, proxy * per_proxy_);
    co_await call.finish();
    const std::vector<std::string> lines = split(call.text(), '\n');
    result_.hardware = lines.front();
    result_.libraries = mpi::library_version();
    if (lines.size() > 1 && !lines[1].empty()) result_.libraries += "; " + lines[1];
  }
}

Event Head::dismiss() {
  const Notice notice{.kind = EventKind::exit};
  Messages notices(executor_, notice_tag);
  for (int proxy = 0; proxy < proxies_; ++proxy) notices.send(proxy, notice);
  co_await notices;
}

Event Head::allocate(long device, long bytes, std::byte*& address) {
  const Memory memory = Memory::device;
  Call call(*this);
  call.start(EventKind::allocate, device, bytes, memory);
  co_await call.finish();
  address = call.address();
}

Event Head::release(Remote memory) {
  const Memory kind = Memory::device;
  Call call(*this);
  call.start(EventKind::release, memory.device, memory.address, kind);
  co_await call.finish();
}

Event Head::copy_to_device(Remote to, std::span<const std::byte> from) {
  const long bytes = std::ssize(from);
  const Queue queue = Queue::transfer;
  Call call(*this);
  call.start(EventKind::copy_to_device, to.device, to.address, bytes, queue);
  for (long index = 0; index < scenarios::fragments(bytes); ++index) {
    const scenarios::Range part = fragment_of(index, bytes);
    call.messages().send_bytes(proxy_of(to.device), from.data() + part.first, part.size());
  }
  co_await call.finish();
}

Event Head::copy_from_device(std::span<std::byte> to, Remote from) {
  const long bytes = std::ssize(to);
  const Queue queue = Queue::transfer;
  long accepted_bytes = 0;
  Call call(*this);
  call.start(EventKind::copy_from_device, from.device, from.address, bytes, queue);
  call.messages().receive(proxy_of(from.device), accepted_bytes);
  for (long index = 0; index < scenarios::fragments(bytes); ++index) {
    const scenarios::Range part = fragment_of(index, bytes);
    call.messages().receive_bytes(proxy_of(from.device), to.data() + part.first, part.size());
  }
  co_await call.finish();
}

Event Head::copy(Remote to, Remote from, long bytes) {
  const Queue queue = Queue::transfer;
  const int sender = proxy_of(from.device);
  const int receiver = proxy_of(to.device);
  const int source_device = static_cast<int>(from.device % per_proxy_);
  Call call(*this);
  if (sender == receiver) {
    call.start(EventKind::copy_inside, to.device, to.address, bytes, queue, source_device,
               from.address);
  } else {
    call.start(EventKind::send_to_peer, from.device, from.address, bytes, queue, receiver);
    call.start(EventKind::receive_from_peer, to.device, to.address, bytes, queue, sender);
    counts_.messages += scenarios::fragments(bytes);
    counts_.message_bytes += bytes;
  }
  co_await call.finish();
}

Event Head::launch(long device, real::Call launched, std::vector<Operand> operands) {
  const double sent_seconds = idle_since_seconds_.empty() ? 0 : clock_.seconds();
  // The unused entries of all_work are not sent.
  const std::size_t call_bytes = offsetof(real::Call, all_work) + launched.work().size_bytes();
  const std::size_t operand_count = operands.size();
  std::vector<std::byte*> addresses;
  std::vector<Extent> extents;
  for (const Operand& operand : operands) {
    addresses.push_back(operand.data);
    extents.push_back({operand.bytes, operand.handle});
  }
  Call call(*this);
  call.start(EventKind::launch, device, launched.function, call_bytes, operand_count);
  call.messages().send_bytes(proxy_of(device), &launched, call_bytes);
  call.messages().send_bytes(proxy_of(device), addresses.data(), std::span(addresses).size_bytes());
  call.messages().send_bytes(proxy_of(device), extents.data(), std::span(extents).size_bytes());
  co_await call.finish();
  note_launch(device, sent_seconds);
}

Event Head::synchronize(long device) {
  const Queue queue = Queue::compute;
  Queue accepted{};
  Call call(*this);
  call.start(EventKind::synchronize, device, queue);
  call.messages().receive(proxy_of(device), accepted);
  co_await call.finish();
}

Event Head::count_energy(double& joules) {
  joules = 0;
  for (long proxy = 0; proxy < proxies_; ++proxy) {
    Call call(*this);
    call.start(EventKind::count_energy, proxy * per_proxy_);
    co_await call.finish();
    joules += to_number(call.text()).value_or(NAN);
  }
}

// A span is a launch as the head sees it, less its wait behind the device's earlier launches.
void Head::note_launch(long device, double sent_seconds) {
  constexpr std::size_t most_spans = 100'000;
  ++counts_.tasks;
  ++device_tasks_[device];
  if (idle_since_seconds_.empty() || result_.spans.size() >= most_spans) return;
  const double begin_seconds = std::max(sent_seconds, idle_since_seconds_[device]);
  idle_since_seconds_[device] = clock_.seconds();
  result_.spans.push_back({proxy_of(device), device % per_proxy_, "compute",
                           begin_seconds - start_seconds_,
                           idle_since_seconds_[device] - start_seconds_});
}

void Head::start_timing(bool trace) {
  counts_ = {};
  std::ranges::fill(device_tasks_, 0);
  if (trace) idle_since_seconds_.assign(device_count(), clock_.seconds());
  start_seconds_ = clock_.seconds();
  result_.setup_seconds = start_seconds_ - created_seconds_;
}

void Head::stop_timing() {
  result_.seconds = clock_.seconds() - start_seconds_;
  result_.counts = counts_;
  result_.worker_tasks = device_tasks_;
}

}  // namespace orrery::real::mpp
