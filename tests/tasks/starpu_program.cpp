// An ordinary StarPU program for the recorder's tests. Its argument says what it does.

#include <starpu_mpi.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <string>
#include <vector>

namespace {

void check(bool holds) {
  if (!holds) std::abort();
}

void spin(double seconds) {
  const auto now_seconds = [] {
    timespec time{};
    check(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time) == 0);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  };
  for (const double start = now_seconds(); now_seconds() < start + seconds;) {
  }
}

std::atomic<int> callbacks = 0;

void count_callback(void* /*argument*/) { ++callbacks; }

starpu_codelet codelet(
    const char* name, const std::vector<int>& modes,
    starpu_cpu_func_t function = [](void**, void*) {}) {
  starpu_codelet made;
  starpu_codelet_init(&made);
  made.name = name;
  made.cpu_funcs[0] = function;
  made.nbuffers = static_cast<int>(modes.size());
  for (std::size_t i = 0; i < modes.size(); ++i)
    made.modes[i] = static_cast<starpu_data_access_mode>(modes[i]);
  return made;
}

starpu_data_handle_t new_vector(std::size_t bytes) {
  starpu_data_handle_t handle = nullptr;
  starpu_vector_data_register(&handle, -1, 0, bytes, 1);
  return handle;
}

starpu_task* new_task(starpu_codelet& of, const std::vector<starpu_data_handle_t>& handles = {}) {
  starpu_task* task = starpu_task_create();
  task->cl = &of;
  for (std::size_t i = 0; i < handles.size(); ++i) task->handles[i] = handles[i];
  return task;
}

void submit(starpu_task* task) { check(starpu_task_submit(task) == 0); }

void use_every_mode() {
  starpu_codelet fill = codelet("fill", {STARPU_W});
  starpu_codelet add = codelet("add", {STARPU_RW | STARPU_COMMUTE, STARPU_R});
  starpu_codelet dot = codelet("dot", {STARPU_REDUX, STARPU_R, STARPU_SCRATCH});
  starpu_codelet merge = codelet("merge", {STARPU_RW, STARPU_R});
  starpu_codelet any = codelet("any", {});
  any.nbuffers = STARPU_VARIABLE_NBUFFERS;
  fill.callback_func = count_callback;
  const std::array data{new_vector(100), new_vector(200), new_vector(8), new_vector(16)};
  starpu_data_set_coordinates(data[0], 2, 3, 4);
  starpu_data_set_reduction_methods(data[2], &merge, &fill);
  for (int i = 0; i < 3; ++i) submit(new_task(fill, {data.at(i)}));
  for (int i = 0; i < 2; ++i) {
    starpu_task* task = new_task(add, {data[0], data[1]});
    task->priority = 1;
    task->callback_func = task->prologue_callback_pop_func = count_callback;
    submit(task);
  }
  for (int i = 0; i < 4; ++i) submit(new_task(dot, {data[2], data[0], data[3]}));
  // These are more than a task has room for.
  std::vector<starpu_data_descr> many(STARPU_NMAXBUFS + 1, {data[1], STARPU_R});
  many.back() = {data[2], STARPU_RW};
  check(starpu_task_insert(&any, STARPU_DATA_MODE_ARRAY, many.data(), static_cast<int>(many.size()),
                           0) == 0);
  check(starpu_task_wait_for_all() == 0 && callbacks == 3 + 2 * 2);
  for (starpu_data_handle_t handle : data) starpu_data_unregister(handle);
}

/// Ten tasks, each of which follows the one before by another means.
void chain_without_data() {
  static starpu_codelet link = codelet("link", {});
  starpu_codelet fill = codelet("link", {STARPU_W});
  const std::array tasks{new_task(link), new_task(link), new_task(link)};
  for (const int i : {1, 2}) {
    tasks.at(i)->use_tag = 1;
    tasks.at(i)->tag_id = i;
  }
  starpu_task_declare_deps(tasks[1], 1, tasks[0]);
  starpu_tag_declare_deps(2, 1, starpu_tag_t{1});
  for (const int i : {2, 1, 0}) submit(tasks.at(i));
  check(starpu_tag_wait(2) == 0);
  starpu_task* task = new_task(link);
  task->callback_func = [](void*) { submit(new_task(link)); };
  submit(task);
  check(starpu_task_wait_for_all() == 0);
  task = new_task(link);
  task->synchronous = 1;
  submit(task);
  task = new_task(link);
  task->detach = 0;
  submit(task);
  check(starpu_task_wait(task) == 0);
  const std::array data{new_vector(8), new_vector(8)};
  submit(new_task(fill, {data[0]}));
  check(starpu_data_acquire(data[0], STARPU_R) == 0);
  starpu_data_release(data[0]);
  submit(new_task(fill, {data[1]}));
  for (starpu_data_handle_t handle : data) starpu_data_unregister(handle);
  submit(new_task(link));
  check(starpu_task_wait_for_all() == 0);
}

/// A whole is filled, its 4 parts are changed, and the whole is read.
void use_parts(bool is_planned) {
  starpu_codelet fill = codelet("fill", {STARPU_W});
  starpu_codelet change = codelet("change", {STARPU_RW});
  std::array<char, 400> bytes{};
  starpu_data_handle_t whole = nullptr;
  starpu_vector_data_register(&whole, STARPU_MAIN_RAM, reinterpret_cast<uintptr_t>(bytes.data()),
                              bytes.size(), 1);
  starpu_data_filter filter{};
  filter.filter_func = starpu_vector_filter_block;
  filter.nchildren = 4;
  std::array<starpu_data_handle_t, 4> parts{};
  submit(new_task(fill, {whole}));
  is_planned ? starpu_data_partition_plan(whole, &filter, parts.data())
             : starpu_data_partition(whole, &filter);
  for (unsigned i = 0; i < parts.size(); ++i)
    submit(new_task(change, {is_planned ? parts.at(i) : starpu_data_get_child(whole, i)}));
  if (!is_planned) starpu_data_unpartition(whole, STARPU_MAIN_RAM);
  submit(new_task(change, {whole}));
  if (is_planned) starpu_data_partition_clean(whole, parts.size(), parts.data());
  starpu_data_unregister(whole);
}

/// Each rank has 5 tasks of 20 ms that read their neighbour's block, with 30 ms of its own before
/// the last.
void go_round_a_ring() {
  const int own = starpu_mpi_world_rank();
  const int ranks = starpu_mpi_world_size();
  starpu_codelet step = codelet("step", {STARPU_W, STARPU_R}, [](void**, void*) { spin(0.02); });
  std::vector<std::array<char, 1000>> blocks(2L * ranks);
  std::vector<starpu_data_handle_t> data(blocks.size());
  for (int i = 0; i < 2 * ranks; ++i) {
    starpu_vector_data_register(&data[i], i % ranks == own ? STARPU_MAIN_RAM : -1,
                                reinterpret_cast<uintptr_t>(blocks[i].data()), 1000, 1);
    starpu_mpi_data_register(data[i], i, i % ranks);
  }
  for (int turn = 0; turn < 5; ++turn) {
    if (turn == 4) {
      check(starpu_mpi_wait_for_all(MPI_COMM_WORLD) == 0 &&
            starpu_mpi_barrier(MPI_COMM_WORLD) == 0);
      spin(0.03);
    }
    for (int rank = 0; rank < ranks; ++rank)
      check(starpu_mpi_task_insert(MPI_COMM_WORLD, &step, STARPU_W,
                                   data[(turn + 1) % 2 * ranks + rank], STARPU_R,
                                   data[turn % 2 * ranks + (rank + 1) % ranks], 0) == 0);
  }
  check(starpu_mpi_wait_for_all(MPI_COMM_WORLD) == 0);
  for (starpu_data_handle_t handle : data) starpu_data_unregister(handle);
}

void regenerate() {
  starpu_codelet again = codelet("again", {});
  starpu_task* task = new_task(again);
  task->regenerate = 1;
  task->destroy = 0;
  task->callback_func = [](void*) { starpu_task_get_current()->regenerate = ++callbacks < 3; };
  submit(task);
  check(starpu_task_wait_for_all() == 0 && callbacks == 3);
  starpu_task_destroy(task);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string what = argc > 1 ? argv[1] : "";
  if (what == "ring") {
    check(starpu_mpi_init_conf(&argc, &argv, 1, MPI_COMM_WORLD, nullptr) == 0);
    go_round_a_ring();
    return starpu_mpi_shutdown();
  }
  if (what == "beside-mpi") check(MPI_Init(&argc, &argv) == 0);
  check(starpu_init(nullptr) == 0);
  if (what == "modes") use_every_mode();
  if (what == "chain" || what == "beside-mpi" || what == "killed") chain_without_data();
  if (what == "parts" || what == "planned-parts") use_parts(what == "planned-parts");
  if (what == "regenerate") regenerate();
  if (what == "killed") check(std::raise(SIGKILL) == 0);
  starpu_shutdown();
  return what == "beside-mpi" ? MPI_Finalize() : 0;
}
