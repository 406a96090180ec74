// Loads a run table of a million rows, and says whether that took under 5 s and 1 GB.

#include <sys/resource.h>

#include <chrono>
#include <ctime>
#include <fstream>

#include <fmt/format.h>

#include "scenarios/table/run_table.hpp"
#include "support/files.hpp"

int main() {
  using namespace orrery;
  constexpr std::size_t rows = 1'000'000;
  const TemporaryFolder folder;
  std::ofstream file(folder / "runs.csv");
  file << "machine,workload,runtime,variant,device,nodes,ranks_per_node,workers_per_node,steps,"
          "width,graphs,pattern,radix,kernel,iterations,output_bytes,seconds\n";
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t nodes = 1 + row % 256;
    file << fmt::format(
        "cluster,taskgraph,mpi,point_to_point,cpu,{},32,32,1000,{},1,nearest,5,"
        "compute_bound,{},16,{:.6f}\n",
        nodes, 32 * nodes, row, 0.01 + 1e-5 * static_cast<double>(row));
  }
  file.close();

  const auto start = std::chrono::steady_clock::now();
  const std::clock_t processor_start = std::clock();
  const scenarios::RunTable table = scenarios::read_run_table(folder / "runs.csv");
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  const double processor_seconds =
      static_cast<double>(std::clock() - processor_start) / CLOCKS_PER_SEC;
  rusage usage{};
  checked(::getrusage(RUSAGE_SELF, &usage), "read the peak memory");
  const double megabytes = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
  const bool met = table.rows.size() == rows && wall.count() < 5 && megabytes < 1000;
  fmt::print("{} rows in {:.2f} s ({:.2f} s of processor time) and {:.0f} MB: target {}\n",
             table.rows.size(), wall.count(), processor_seconds, megabytes, met ? "met" : "missed");
  return met ? 0 : 1;
}
