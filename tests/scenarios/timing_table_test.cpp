#include <random>

#include "scenarios/table/pooling.hpp"
#include "tests/scenarios/timings.hpp"

namespace orrery::testing {
namespace {

using TimingTable = Timings;

TEST_F(TimingTable, EachFormGivesTheSameRuns) {
  const char* markdown =
      "# Results\n\nSome prose, with a comma.\n\n| **Nodes** | Time (s) |\n|:--|--:|\n"
      "| 2 | 5400 |\n| 4 | **90** |\n\nMore prose.\n\n| a | b |\n|-|-|\n| 1 | 2 |\n";
  for (const char* text :
       {"Nodes,Time\n2,5400\n4,90\n",
        "#nodes,Wall time (s)\n2,5400\n4,90\n",
        "# of nodes; Runtime [min]\n2;90\n4;1,5\n",
        "# nodes,seconds\n2,5400\n4,90\n",
        "nodes,runtime\n2,5400\n4,90\n",
        "nodes,seconds\n2,01:30:00\n4,1:30\n",
        "Node count,Elapsed\n2,0-01:30:00\n4,01:30.000\n",
        "NumNodes\tWallTime\n2\t1.5 h\n4\t90000 ms\n",
        "nodes,real time\n2,1h 30min\n4,1m30.0s\n",
        "nodes,time_ms\n2,5.4e6\n4,90000\n",
        "```\nnodes,Time (hh:mm)\n2,01:30\n4,00:01:30\n```\n",
        "```\nnodes|time\n2|5400\n4|90\n```\n",
        "nodes,Time (mm:ss)\n2,90:00\n4,01:30\n",
        "nodes,time/s\n2,5400\n4,90\n",
        "nodes,hours\n2,1:30\n4,0.025\n",
        "nodes,CPU time,Start time,Comm time,Total time\n2,1,9:00,3,5400\n4,1,9:10,3,90\n",
        "nodes,Time (min),Time (s),steps/s\n2,90,5400,1\n4,1.5,90,60\n",
        "JobID,nodes,walltime\n17.server,2,5400\n18.server,4,90\n",
        markdown,
        "Nodes | Time\n--- | ---\n2 | 5400\n4 | 90\n",
        "Time on some nodes\n# nodes time (s)\n2 5400\n# again\n  4   90\n",
        "Nodes   Wall time\n2       5400\n4       90\n"}) {
    SCOPED_TRACE(text);
    const scenarios::RunTable table = read(text);
    EXPECT_EQ(runs_of(table), (Lines{"nodes=2 5400s", "nodes=4 90s"}));
    EXPECT_EQ(table.time_unit, "");
  }
}

TEST_F(TimingTable, AnyDurationReadsBackFromEachSpelling) {
  std::mt19937 random(24);
  for (int trial = 0; trial < 100; ++trial) {
    const long total = 1 + random() % (trial % 2 == 0 ? 4000 : 900'000);
    const long s = total % 60;
    const long m = total / 60 % 60;
    const long h = total / 3600;
    const std::string text = fmt::format(
        "nodes,elapsed\n1,{0:02}:{1:02}:{2:02}\n1,{3}-{4:02}:{1:02}:{2:02}\n1,{5}:{2:02}\n"
        "1,{0}h{1}m{2}s\n1,{6}000 ms\n",
        h, m, s, h / 24, h % 24, total / 60, total);
    EXPECT_EQ(runs_of(read(text)), Lines(5, fmt::format("{}s", total))) << text;
  }
}

TEST_F(TimingTable, ARateBecomesTheTimeOfItsUnit) {
  for (const auto& [heading, seconds, unit] :
       std::vector<std::tuple<std::string, double, std::string>>{
           {"ns/day", 10'800, "ns"},
           {"Performance (ns/day)", 10'800, "ns"},
           {"us_per_day", 10'800, "us"},
           {"hour/ns", 28'800, "ns"},
           {"SYPD", 10'800, "simulated year"},
           {"timesteps/s", 0.125, "step"},
           {"samples/sec", 0.125, "samples"},
           {"s/step", 8, "step"},
           {"katom-step/s", 0.125, "katom-step"},
           {"s/day", 8, "day"},
           {"Time per iteration (ms)", 0.008, "step"}}) {
    const scenarios::RunTable table = read("nodes," + heading + "\n2,8\n");
    EXPECT_DOUBLE_EQ(table.rows.at(0).seconds.value(), seconds) << heading;
    EXPECT_EQ(table.time_unit, unit) << heading;
  }
  EXPECT_EQ(runs_of(read("nodes,steps,ns/day\n2,500,8\n")), Lines{"nodes=2 10800s"});
  const scenarios::RunTable whole = read("nodes,nsteps,steps/s\n2,500,8\n");
  EXPECT_EQ(runs_of(whole), Lines{"nodes=2 steps=500 62.5s"});
  EXPECT_EQ(whole.time_unit, "");
  EXPECT_TRUE(contains(refusal([&] { read_all({"nodes,time\n1,2\n", "nodes,ns/day\n2,2\n"}); }),
                       "those of each ns"));
}

TEST_F(TimingTable, OtherCountsGiveTheNodesAndTheirRanks) {
  const Lines expected{"ranks_per_node=32 9s", "nodes=4 ranks_per_node=32 3s"};
  for (const char* text :
       {"Nodes,Tasks,Seconds\n1,32,9\n4,128,3\n", "nodes,cores,seconds\n1,32,9\n4,128,3\n",
        "Nodes,Cores,Time\n1,32,9\n4,32,3\n",
        "nodes,MPI ranks,cores,time\n1,32,64,9\n4,128,256,3\n", "nodes,ppn,time\n1,32,9\n4,32,3\n",
        "processes,ranks_per_node,seconds\n32,32,9\n128,32,3\n",
        "Cores,Cores/node,Time\n32,32,9\n128,32,3\n"})
    EXPECT_EQ(runs_of(read(text)), expected) << text;
  for (const char* text :
       {"cores,time\n32,9\n128,3\n", "nprocs,seconds\n32,9\n128,3\n", "nodes,seconds\n1,9\n4,3\n"})
    EXPECT_EQ(runs_of(read(text, {32})), expected) << text;
  EXPECT_EQ(runs_of(read("nodes,tasks,time\n1,32,9\n4,128,3\n", {8})), expected);
  EXPECT_EQ(runs_of(read("ranks,time\n8,9\n40,3\n", {32})),
            (Lines{"ranks_per_node=8 9s", "nodes=2 ranks_per_node=20 3s"}));
  EXPECT_EQ(runs_of(read("nodes,cores,time\n1,8,9\n2,64,3\n", {32})),
            (Lines{"ranks_per_node=8 9s", "nodes=2 ranks_per_node=32 3s"}));
  EXPECT_EQ(runs_of(read("cores,OMP threads,time\n256,4,9\n", {32})),
            Lines{"nodes=2 ranks_per_node=32 workers_per_node=128 9s"});
  EXPECT_EQ(runs_of(read("GPUs,time\n2,9\n16,3\n", {4})),
            (Lines{"device=gpu ranks_per_node=2 workers_per_node=2 9s",
                   "device=gpu nodes=4 ranks_per_node=4 workers_per_node=4 3s"}));
}

TEST_F(TimingTable, OrrerysOwnColumnsWin) {
  EXPECT_EQ(runs_of(read("nodes,NNodes,ranks_per_node,tasks,runtime,time,atoms,size,seconds\n"
                         "2,7,4,64,mpi,12:00,5,6,3\n")),
            Lines{"nodes=2 ranks_per_node=4 size=6 3s"});
  EXPECT_EQ(runs_of(read("nodes,tasks,messages,seconds\n2,64,10,3\n")), Lines{"nodes=2 3s"});
  EXPECT_EQ(read("workload,nodes,tasks,seconds\ntaskgraph,2,64,3\n").rows.at(0).run.ranks(), 2);
  EXPECT_EQ(read("nodes,cores,seconds\n1,64,3\n2,64,2\n").rows.at(1).platform_settings,
            Lines{"cores=64"});
}

TEST_F(TimingTable, FailedJobsAreSkippedBesideOrrerysOwnTime) {
  for (const char* text :
       {"nodes,seconds,State\n2,3,COMPLETED\n4,0.1,FAILED\n",
        "nodes,seconds,status\n2,3,\n4,0,fail\n", "nodes,seconds,outcome\n2,3,ok\n4,600,TIMEOUT\n",
        "nodes,seconds,exit_code\n2,3,0\n4,0.1,139\n",
        "JobID,nodes,seconds,State\n7,2,3,CD\n7.0,2,2,CD\n8,4,1,CD\n8.0,4,1,OUT_OF_MEMORY\n"}) {
    SCOPED_TRACE(text);
    const scenarios::RunTable table = read(text);
    EXPECT_EQ(runs_of(table), Lines{"nodes=2 3s"});
    ASSERT_EQ(table.warnings.size(), 1);
    EXPECT_TRUE(contains(table.warnings.front(), "skipped"));
  }
  EXPECT_EQ(read("workload,seconds,state\ntaskgraph,3,done\ntaskgraph,1,killed\n").rows.size(), 1);
  EXPECT_TRUE(contains(refusal_to_read("nodes,seconds,status\n2,3,ok\n4,1,diverged\n"),
                       "the state 'diverged'"));
}

TEST_F(TimingTable, NotesThatAreOnlyNamedLikeStatesStayNotes) {
  EXPECT_EQ(runs_of(read("JobID,nodes,seconds,status\n7.0,2,3,warm\n7.1,4,2,cold\n")),
            (Lines{"nodes=2 3s", "nodes=4 2s"}));
}

TEST_F(TimingTable, TimingsAloneHaveNoPlatformForAColumnToSet) {
  const InUse alone("name = 'code'\nwork = 1\n");
  EXPECT_EQ(runs_of(read("nodes,gpus,nsteps,seconds\n1,4,5,3\n2,4,5,2\n")).at(1),
            "device=gpu nodes=2 ranks_per_node=4 workers_per_node=4 steps=5 2s");
  EXPECT_EQ(runs_of(read("nodes,ranks_per_node,threads,status,seconds\n1,4,2,ok,3\n"
                         "2,4,2,failed,1\n")),
            Lines{"ranks_per_node=4 workers_per_node=8 3s"});
}

TEST_F(TimingTable, CommonNamesGiveTheSize) {
  for (const char* name : {"Atoms", "#cells", "DOFs", "problem_size", "N", "Number of particles"}) {
    EXPECT_EQ(runs_of(read(
                  fmt::format("nodes,{},ranks_per_node,device,seconds\n2,\"4,000\",,,3\n", name))),
              Lines{"nodes=2 size=4000 3s"})
        << name;
  }
  EXPECT_EQ(runs_of(read("nodes,n,atoms,time\n2,5,4000,3\n")), Lines{"nodes=2 size=4000 3s"});
}

TEST_F(TimingTable, SacctsFinishedJobsCountOnce) {
  const std::vector<Lines> rows{{"JobID", "JobName", "NNodes", "NTasks", "Elapsed", "State"},
                                {"11", "md_2n", "2", "", "1-00:00:10", "COMPLETED"},
                                {"11.batch", "batch", "1", "1", "1-00:00:10", "COMPLETED"},
                                {"11.ext+", "extern", "2", "2", "1-00:00:11", "CANCELLED"},
                                {"11.0", "my code", "2", "16", "1-00:00:02", "COMPLETED"},
                                {"12", "md_4n", "4", "", "00:00:03", "FAILED"},
                                {"13", "other", "4", "", "00:01:03", "CANCELLED by 7"},
                                {"14", "md_4n", "4", "", "02:00:00", "TIMEOUT"},
                                {"15", "md_4n", "4", "", "00:00:00", "RUNNING"},
                                {"16", "md_4n", "4", "", "00:00:09", "COMPLETED"},
                                {"16.0", "code", "4", "32", "00:00:08", "OUT_OF_ME+"},
                                {"17_1", "md_1024n", "1K", "", "12:30", "COMPLETED"},
                                {"17_1.0", "code", "1K", "8K", "12:29", "COMPLETED"}};
  std::string parsable;
  std::string aligned;
  for (const Lines& row : rows) {
    parsable += fmt::format("{}\n", fmt::join(row, "|"));
    aligned += fmt::format("{:>14} \n", fmt::join(row, " "));
    if (&row == &rows.front())
      aligned += fmt::format("{} \n", fmt::join(Lines(6, std::string(14, '-')), " "));
  }
  for (const std::string& text : {parsable, aligned, aligned + aligned.substr(0, 182)}) {
    const scenarios::RunTable table = read(text);
    EXPECT_EQ(runs_of(table),
              (Lines{"nodes=2 ranks_per_node=8 86410s", "nodes=1024 ranks_per_node=8 750s"}));
    ASSERT_EQ(table.warnings.size(), 5U) << text;
    for (int i = 0; i < 5; ++i)
      EXPECT_TRUE(contains(table.warnings[i], fmt::format("skipped job {}", 12 + i)));
  }
  EXPECT_EQ(runs_of(read("JobID|NNodes|Elapsed|ElapsedRaw|ExitCode\n1|2|00:14:40|880|0:0\n"
                         "2|4|00:00:40|40|0:9\n")),
            Lines{"nodes=2 880s"});
}

TEST_F(TimingTable, SacctsColumnsAreKnownByTheirCells) {
  for (const char* text : {"JobID|NNodes|Elapsed|Stat\n1|2|1:00|COMPLETED\n2|4|0:03|FAILED\n",
                           "JobID|NNodes|Elapsed|\n1|2|1:00|COMPLETED\n2|4|0:03|CANCELLED by 7\n",
                           "JobID|NNodes|Elapsed|ST\n1|2|1:00|CD\n2|4|0:03|TO\n",
                           "JobID|NNodes|Elapsed|Exit\n1|2|1:00|0:0\n2|4|0:03|1:0\n",
                           "Job|NNodes|Elapsed\n1|2|1:00\n1.batch|1|1:00\n1.0|2|0:59\n",
                           "nodes,time,outcome\n2,60,ok\n4,3,crashed\n"})
    EXPECT_EQ(runs_of(read(text)), Lines{"nodes=2 60s"}) << text;
  EXPECT_EQ(read("nodes,time,end\n2,60,ok\n4,3,FAILED\n", {.ignored_columns = {"end"}}).rows.size(),
            2U);
}

TEST_F(TimingTable, AJobsStepsMustShowOneRunOnItsNodes) {
  const std::string header = "JobID|JobName|NNodes|NCPUS|NTasks|Elapsed\n";
  EXPECT_EQ(runs_of(read(header + "1|md|4|32||9:00\n1.0|orted|3|3|3|8:59\n2|md|8|64||6:00\n"
                                  "2.0|prepare|1|1|1|1:00\n2.1|md|8|64|64|5:00\n")),
            (Lines{"nodes=4 ranks_per_node=8 540s", "nodes=8 ranks_per_node=8 360s"}));
  for (const auto& [rows, message] :
       {std::pair{"1|md|2|16||9:00\n1.0|md|1|8|8|6:00\n1.1|md|2|16|16|3:00\n",
                  "longest step used 1"},
        {"1|md|1|8||8:00\n1.0|md|1|8|8|4:00\n1.1|md|1|8|8|4:00\n2|md|2|16||2:00\n"
         "2.0|md|2|16|16|2:00\n",
         "1.txt:5: job 2 has 1 long step and job 1 has 2"},
        {"1+0|md|2|16||9:00\n1+1|md|1|8||9:00\n", "heterogeneous"}})
    EXPECT_TRUE(contains(refusal_to_read(header + rows), message));
}

TEST_F(TimingTable, EachDoubtIsRefusedWithItsRemedy) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"cores,time\n64,3\n",
            "1.txt:2: this run had 64 cores, but nothing says on how many "
            "nodes; give --ranks-per-node"},
           {"N,time\n64,3\n", "nothing says how many nodes"},
           {"nodes,tasks,time\n4,2,3\n", "cannot fill 4 nodes"},
           {"nodes,Time,Elapsed\n1,3,3\n2,2,9\n", "1.txt:3: the columns 'Time' and 'Elapsed'"},
           {"nodes,time,ns/day\n1,4,1\n2,2,9\n", "could both be the time"},
           {"nodes,time_min,time_max\n1,3,4\n", "could both be the time"},
           {"Nodes,Result\n1,3\n", "1.txt:1: none of the columns nodes, Result is a time"},
           {"Nodes,Time (cycles),CPU time,Time (ns)\n1,3,3,3\n", "is a time; rename"},
           {"JobID|JobName|AllocCPUS|State\n1|a|4|COMPLETED\n", "run sacct with --format"},
           {"JobName|NNodes|Elapsed\na|4|1:00\nbatch|1|1:00\n", "add JobID"},
           {"JobID|NNodes|Elapsed\n12345678901+|4|1:00\n", "run sacct with -P"},
           {"JobID;NNodes;Elapsed\n17,0;4;1:00\n", "a job step without its job"},
           {"nodes,time\n1,10:75\n", "not a time"},
           {"nodes,time\n1,3 weeks\n", "not a time"},
           {"nodes,time\n1,\"1,234 s\"\n", "thousands or decimals"},
           {"nodes,ns/day\n1,0\n", "positive rate"},
           {"|nodes|time|\n|-|-|\n|1|2|\n\nOn GPUs\n\n|nodes|time|\n|-|-|\n|1|1|\n",
            "1.txt:7: a second table"},
           {"nodes,time\n2,5\n,6\n", "1.txt:3: nodes is empty"},
           {"nodes,atoms,time\n1,80,5\n2,,3\n", "1.txt:3: atoms is empty"},
           {"nodes,steps,time\n1,80,5\n2,,3\n", "1.txt:3: steps is empty"},
           {"nodes,time,unit\n1,5,s\n2,3,min\n", "1.txt:3: the unit min"},
           {"nodes,time,status\n1,5,ok\n2,1,diverged\n", "1.txt:3: the state 'diverged'"},
           {"nodes,Requested time\n1,2:00:00\n", "is a time; rename"},
           {"hello\n", "no header found"}})
    EXPECT_TRUE(contains(refusal_to_read(text), message)) << text;
  EXPECT_EQ(runs_of(read("nodes,Time,Elapsed\n2,2,9\n", {.ignored_columns = {"time"}})),
            Lines{"nodes=2 9s"});
}

TEST_F(TimingTable, DifferentProblemsAreNotRepetitions) {
  const std::string cases = "nodes,case,seconds\n1,a,8\n2,a,4\n1,b,12\n2,b,7\n";
  EXPECT_TRUE(contains(refusal([&] { refuse_mixed_labels(read_all({cases})); }), "--only 'case="));
  EXPECT_EQ(runs_of(read(cases, {.only = {"Case=b"}})), (Lines{"12s", "nodes=2 7s"}));
  EXPECT_NO_THROW(refuse_mixed_labels(read_all({cases}, {.ignored_columns = {"case"}})));
  EXPECT_TRUE(contains(refusal_to_read(cases, {.only = {"kind=b"}}), "the columns are"));
  EXPECT_TRUE(contains(refusal([&] {
                         read_all({"nodes,compiler,time\n1,gcc,8\n2,gcc,4\n",
                                   "nodes,compiler,time\n2,cray,2\n4,cray,1\n"});
                       }),
                       "clearly differ"));
  for (const char* names : {"1|water|2|9:00\n2|ice|4|5:00\n", "1|box128|2|9:00\n2|box512|4|5:00\n"})
    EXPECT_TRUE(contains(refusal_to_read(std::string("JobID|JobName|NNodes|Elapsed\n") + names),
                         "--only 'JobName="));
  for (const auto& [text, message] :
       {std::pair{"nodes,mesh,time\n1,a,8\n2,a,4\n4,b,4\n8,b,2\n", "different problems"},
        {"nodes,nx,time\n1,64,8\n2,64,4\n4,128,16\n8,128,8\n", "the times jump"},
        {"nodes,build,time\n1,a,8\n2,a,4\n4,a,2\n4,b,9\n", "clearly differ"},
        {"nodes,threads,time\n1,1,80\n1,8,10\n2,16,5\n", "clearly differ"},
        {"# small\nnodes time\n1 8\n2 4\n# large\nnodes time\n1 80\n2 40\n", "1.txt:7: the times"}})
    EXPECT_TRUE(contains(refusal_to_read(text), message)) << text;
  EXPECT_TRUE(
      contains(refusal([&] { read_all({"nodes,time\n1,8\n2,4\n", "nodes,time\n1,80\n2,40\n"}); }),
               "10 times apart"));
  for (const char* same :
       {"nodes,queue,time\n1,a,8\n2,a,4\n4,b,3\n8,b,3\n",
        "nodes,mesh,cells,time\n1,a,10,8\n2,a,10,4\n4,b,80,16\n8,b,80,8\n",
        "nodes,time\n1,8\n2,4\n\n1,9\n2,7\n", "nodes,case,time\n1,a,8\n2,a,4\n1,b,8.3\n2,b,3.9\n",
        "nodes,trial,time\n1,1,12\n2,1,6\n1,2,8\n2,2,4\n",
        "nodes,when,time\n1,a,12\n2,b,6\n1,c,8\n2,d,4\n"})
    EXPECT_EQ(read(same).rows.size(), 4U);
}

}  // namespace
}  // namespace orrery::testing
