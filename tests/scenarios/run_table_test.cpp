#include "scenarios/table/run_table.hpp"

#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/csv.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

using namespace scenarios;

std::string refusal_of(const std::string& text) {
  return refusal([&] { parse_run_table(text, "runs.csv"); });
}

TEST(RunTable, ReadsTheSameAfterASpreadsheet) {
  const Row clean =
      parse_run_table("workload,variant,nodes,bodies,seconds\nnbody,ring,2,1048576,12.25\n", "")
          .rows.at(0);
  EXPECT_EQ(clean.run[arguments::bodies], 1048576);
  EXPECT_EQ(clean.seconds, 12.25);
  for (const char* text :
       {"\ufeffworkload;variant;nodes;bodies;seconds\r\nnbody;ring;2;1.048.576;12,25\r\n",
        "My "
        "runs,,,,\n,,,,\nWorkload,Variant,Nodes,Bodies,Seconds\n\nN-Body,Ring,2.0,\"1,048,576\",1."
        "225E+01\n,,,,\n",
        "sep=;\nseconds; bodies ;workload;variant;nodes;\n12.25;2^20;nbody;ring;2;",
        "workload\tvariant\tnodes\tbodies\tseconds\tcomment\rnbody\tring\t2\t1048576\t12."
        "25\t\"two\nlines\"\r"}) {
    const RunTable table = parse_run_table(text, "");
    ASSERT_EQ(table.rows.size(), 1U) << text;
    EXPECT_EQ(table.rows[0].run, clean.run) << text;
    EXPECT_EQ(table.rows[0].seconds, clean.seconds) << text;
  }
}

TEST(RunTable, ADecimalCommaIsTakenOnlyWhereTheTableShowsIt) {
  const std::string header = "workload;bodies;seconds\n";
  EXPECT_TRUE(contains(refusal_of(header + "nbody;8;1,234\n"), "thousands or decimals"));
  EXPECT_EQ(parse_run_table(header + "nbody;8;1,234\nnbody;8;0,5\n", "").rows[0].seconds, 1.234);
  EXPECT_TRUE(contains(refusal_of(header + "nbody;8;1.234\nnbody;8;0,5\n"), "runs.csv:2"));
}

TEST(RunTable, EachFaultHasItsLineAndItsOwnMessage) {
  const std::string header =
      "format,workload,runtime,variant,ranks_per_node,workers_per_node,bodies,scheduler,"
      "seconds\n\n";
  for (const auto& [row, message] : std::vector<std::pair<std::string, std::string>>{
           {"1,nbody,mpi,,,,8,,NaN", "seconds is NaN"},
           {"1,nbody,mpi,,,,8,,-1", "negative"},
           {"1,nbody,strapu,,,,8,,1", "did you mean 'starpu'"},
           {"1,nbody,starpu,ring,,,8,,1", "variant ring does not go with"},
           {"1,nbody,mpi,,2,3,8,,1", "impossible layout"},
           {"1,nbody,mpi,,,,8,eager,1", "scheduler=eager applies only to runtime starpu"},
           {"1,nbody,mpi,,,,,,1", "needs bodies"},
           {"1,nbody,mpi,,,,8.5,,1", "whole number"},
           {"1,nbody,mpi", "the row has 3 cells"},
           {"1,nbody,mpi,,,,8,,\"1", "never closes"},
           {"2,galaxy,mpi,,,,8,,1", "use a newer Orrery"}}) {
    const std::string refused = refusal_of(header + row + "\n");
    EXPECT_TRUE(contains(refused, "runs.csv:3: "));
    EXPECT_TRUE(contains(refused, message));
  }
  EXPECT_TRUE(contains(refusal_of("workload,bodies,ndoes\n"), "did you mean 'nodes'"));
  EXPECT_TRUE(contains(refusal_of("workload,nodes,Nodes\n"), "twice"));
  EXPECT_TRUE(contains(refusal_of(""), "no header"));
}

TEST(RunTable, AppendingKeepsTheUsersColumnsAndAddsWhatIsMissing) {
  const TemporaryFolder folder;
  const std::string file =
      folder.write("runs.csv", "Title\nworkload;bodies;seconds;mine\nnbody;8;0,5;kept");
  const scenarios::Run added = completed(
      scenarios::Run{.machine = "=a;\"b\"", .nodes = 3}.set(scenarios::arguments::bodies, 16));
  append_measurements(file, std::vector<Measurement>{{added, 1.125}});
  const RunTable table = read_run_table(file, Cells::keep);
  ASSERT_EQ(table.rows.size(), 2U);
  EXPECT_EQ(table.rows[0].cells[3], "kept");
  EXPECT_EQ(table.rows[0].run.nodes, 1);
  EXPECT_EQ(table.rows[1].run, added);
  EXPECT_EQ(table.rows[1].seconds, 1.125);
}

TEST(Csv, FormulasStayText) {
  EXPECT_EQ(csv_line(std::vector<std::string>{"=1+1", "-2.5", "@x", "a,b"}),
            "'=1+1,-2.5,'@x,\"a,b\"\n");
}

TEST(RunTable, AQuestionsColumnTakesEffectOrIsRefused) {
  EXPECT_TRUE(
      contains(refusal_of("workload,bodies,algorithm\nnbody,64,ring\n"), "applies only to"));
  EXPECT_TRUE(contains(refusal_of("workload,bytes,algoritm,seconds\nallreduce,8,ring,1\n"),
                       "did you mean 'algorithm'?"));
}

}  // namespace
}  // namespace orrery::testing
