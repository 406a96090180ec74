// No output replaces an input, a file of another kind, or one with edits or measurements.

#include <set>

#include <fmt/format.h>

#include "support/text.hpp"
#include "tests/harness.hpp"
#include "tests/tutorial.hpp"

namespace orrery::testing {
namespace {

namespace fs = std::filesystem;

enum class Rewriting : std::uint8_t { free, needs_force, adds_rows };

struct OutputCase {
  /// The command and its option, with hyphens for spaces.
  std::string name;
  /// A shell command, in which $out is the output and $in is `input`.
  std::string command;
  /// One of the files that the fixture prepares; empty for a command that reads none.
  std::string input;
  /// Whether the command may write again over what it wrote with other options.
  Rewriting rewriting;
  /// Where $out is a folder, the file in it.
  std::string inside{};
};

void PrintTo(const OutputCase& each, std::ostream* stream) { *stream << each.name; }

std::vector<OutputCase> output_cases() {
  using enum Rewriting;
  const std::string question = " --model $in --set bodies=4096 --set nodes=$n";
  const std::string measure = "orrery measure $in --repetitions 1 --set nodes=1 --set steps=$n";
  const std::string calibrate =
      "orrery calibrate --platform $in --cores 1 --gpus 0 --runtime mpi --repetitions $n ";
  const std::string exporting = "orrery platform export --model $in --nodes $n --out $out";
  const std::string infer = "orrery infer $(dirname $in) run-6 run-8 ";
  const std::string scale = "orrery scale $in --nodes ${n}6 ";
  return {
      {"fit_out", "orrery fit $in --platform p.xml --description $n --out $out", "runs.csv", free},
      {"fit_out_model", "orrery fit runs.csv --model $in --description $n --out $out", "m.json",
       free},
      {"predict_trace", "orrery predict --trace $out" + question, "m.json", free},
      {"plan_out",
       "orrery plan --max-nodes 2 --budget 1 --repetitions $n --out $out" + question + "0",
       "m.json", free},
      {"report_out", "orrery report --out $out" + question, "m.json", free},
      {"report_figures", "orrery report --figures $out" + question + ",8", "m.json", free,
       "scaling.svg"},
      {"report_figures_data", "orrery report --figures $out" + question + ",8", "m.json", free,
       "scaling.csv"},
      {"report_out_markdown", "orrery report --out $out/t.md" + question, "m.json", free, "t.md"},
      {"scale_out", scale + "--out $out", "times.csv", free},
      {"scale_out_latex", scale + "--out $out/t.tex", "times.csv", free, "t.tex"},
      {"scale_save_model", scale + "--save-model $out $([ $n = 1 ] || echo --weak)", "times.csv",
       free},
      {"import_out", "orrery import $in --nodes 2 --machine m$n --out $out", "osu.log", adds_rows},
      {"measure_out", measure + " --out $out", "s.toml", adds_rows},
      {"measure_trace", measure + " --out new.csv --trace $out", "s.toml", needs_force},
      {"measure_sbatch", measure + " --out new.csv --sbatch $out", "s.toml", free},
      {"calibrate_sbatch", calibrate + "--out new --sbatch $out", "p.xml", free},
      {"infer_out", infer + "--runs new.csv --out $out", "run-4/recording.json", needs_force},
      {"infer_runs", infer + "--out new.toml --runs $out", "run-4/recording.json", needs_force},
      {"application_new_out", "orrery application new stencil --out $out", "", needs_force},
      {"platform_new_out", "orrery platform new --nodes $n --out $out", "", needs_force},
      {"platform_set_out", "orrery platform set $in gpus=$n --out $out", "p.xml", needs_force},
      {"platform_check_out", "orrery platform check $in --out $out", "p.xml", needs_force},
      {"platform_export_out", exporting, "m.json", needs_force, "platform.xml"},
      {"platform_export_out_hosts", exporting, "m.json", needs_force, "hosts"},
      {"platform_export_out_options", exporting, "m.json", needs_force, "options"},
      {"nbody_new_out", "orrery-nbody new --bodies 9 --seed $n --out $out", "", needs_force},
      {"nbody_run_out", "orrery-nbody run $in --device cpu --steps $n --out $out", "start.csv",
       needs_force}};
}

class ExistingFiles : public ::testing::Test {
 protected:
  void SetUp() override {
    folder_.write("runs.csv",
                  "workload,nodes,bodies,seconds\nnbody,1,4096,0.02\nnbody,2,4096,0.011\n");
    folder_.write("times.csv", "nodes,seconds\n1,10\n2,6\n");
    folder_.write("osu.log", "# OSU MPI Latency Test v7.0\n# Size Latency (us)\n8 1.50\n");
    folder_.write("s.toml", "workload = 'nbody'\nbodies = 64\n");
    folder_.write("start.csv", "mass,x,y,z,vx,vy,vz\n1,0,0,0,0,0,0\n1,1,0,0,0,1,0\n");
    fs::copy(source_dir() / "tests/stored/f08acc4/recordings", folder_.path(),
             fs::copy_options::recursive);
    ASSERT_EQ(shell("orrery platform new --nodes 32 --out p.xml\n"
                    "orrery fit runs.csv --platform p.xml --out m.json")
                  .exit_code,
              0);
  }

  ProcessResult shell(const std::string& script) const {
    return run_script(script, folder_.path(), build_dir());
  }

  std::string text_in(const std::string& file) const { return read_file(folder_ / file, 1 << 24); }

  void expect_kept(const std::string& script, const std::string& file) const {
    const std::string before = text_in(file);
    const ProcessResult result = shell(script);
    EXPECT_EQ(result.exit_code, 2) << script;
    EXPECT_TRUE(contains(result.errors, "--force")) << script;
    EXPECT_EQ(text_in(file), before) << script;
  }

  TemporaryFolder folder_;
};

class EveryOutput : public ExistingFiles, public ::testing::WithParamInterface<OutputCase> {
 protected:
  void SetUp() override {
    const std::string& name = GetParam().name;
    if ((name.starts_with("measure") || name.starts_with("calibrate")) &&
        !fs::exists(build_dir() / "libexec/orrery/orrery-mpi"))
      GTEST_SKIP() << "built without MPI";
    ExistingFiles::SetUp();
  }

  /// `variation` changes what the command writes, where it can.
  static std::string writing(int variation = 1) {
    return fmt::format("rm -rf new*; in={} out=out n={}\n{}", GetParam().input, variation,
                       GetParam().command);
  }

  static std::string file() {
    return GetParam().inside.empty() ? "out" : "out/" + GetParam().inside;
  }
};

INSTANTIATE_TEST_SUITE_P(, EveryOutput, ::testing::ValuesIn(output_cases()),
                         [](const auto& each) { return each.param.name; });

TEST_P(EveryOutput, KeepsAnInputAFileOfAnotherKindAndAnEditedOne) {
  const auto& [name, command, input, rewriting, inside] = GetParam();
  if (!input.empty()) {
    fs::create_directories((folder_.path() / file()).parent_path());
    fs::create_symlink(folder_ / input, folder_ / file());
    expect_kept(writing(), input);
    fs::remove(folder_ / file());
  }
  for (const char* other : {"runs.csv", "m.json", "s.toml"}) {
    const bool is_its_kind = rewriting == Rewriting::adds_rows
                                 ? other == std::string("runs.csv")
                                 : (name.starts_with("fit") || name.ends_with("model")) &&
                                       other == std::string("m.json");
    if (is_its_kind) continue;
    folder_.write(file(), text_in(other));
    expect_kept(writing(), file());
  }

  const ProcessResult forced = shell(writing() + " --force");
  ASSERT_EQ(forced.exit_code, 0) << forced.errors;
  const std::string first = text_in(file());
  EXPECT_FALSE(contains(first, text_in("s.toml")));
  if (rewriting == Rewriting::free) {
    const ProcessResult again = shell(writing(2));
    ASSERT_EQ(again.exit_code, 0) << again.errors;
    EXPECT_NE(text_in(file()), first);
  }

  const std::string edited = text_in(file()) + "# mine\n";
  folder_.write(file(), edited);
  if (rewriting != Rewriting::adds_rows) return expect_kept(writing(), file());
  EXPECT_EQ(shell(writing(2)).exit_code, 0);
  EXPECT_TRUE(text_in(file()).starts_with(edited));
  EXPECT_GT(text_in(file()).size(), edited.size());
}

TEST_F(ExistingFiles, ACalibrationKeepsWhatItsFolderHolds) {
  if (!fs::exists(build_dir() / "libexec/orrery/orrery-mpi")) GTEST_SKIP() << "built without MPI";
  const std::string calibrate = "orrery calibrate --cores 1 --gpus 0 --platform p.xml --out out";
  for (const std::string name : {"model.json", "platform.xml", "runs.csv", "held-out.csv"}) {
    const std::string file = "out/" + name;
    fs::remove_all(folder_ / "out");
    folder_.write(file, text_in("s.toml"));
    expect_kept(calibrate, file);
    fs::remove(folder_ / file);
    if (name != "platform.xml") {
      fs::create_symlink(folder_ / "p.xml", folder_ / file);
      expect_kept(calibrate, "p.xml");
      fs::remove(folder_ / file);
    }
    if (name.ends_with(".csv")) continue;
    folder_.write(file, text_in(name == "model.json" ? "m.json" : "p.xml") + ' ');
    expect_kept(calibrate, file);
  }
}

TEST_F(ExistingFiles, ARecordingIsReplacedOnlyByForceAndOtherFilesStay) {
  expect_kept("orrery record --out run-4 -- true", "run-4/recording.json");
  expect_kept("orrery record --out runs.csv -- true", "runs.csv");
  folder_.write("run-4/notes-1.txt", "mine");
  shell("orrery record --out run-4 --force -- true");
  EXPECT_FALSE(fs::exists(folder_ / "run-4/rank-3.calls"));
  EXPECT_EQ(text_in("run-4/notes-1.txt"), "mine");
}

TEST_F(ExistingFiles, OneChangedDigitOrAMeasuredTimeIsAnEdit) {
  const std::string plan =
      "orrery plan --model m.json --set nodes=32 --max-nodes 4 --budget 1 --out next.csv\n";
  ASSERT_EQ(shell(plan + "sed -i '$s/$/0.5/' next.csv\n"
                         "sed -i 's/\"format\": 2/\"format\": 2.0/' m.json")
                .exit_code,
            0);
  expect_kept(plan, "next.csv");
  expect_kept("orrery fit runs.csv --platform p.xml --out m.json", "m.json");
}

TEST_F(ExistingFiles, TwoOutputsNeverShareAFileAndARefusalWritesNeither) {
  for (const char* command : {"measure s.toml --out x --sbatch ./x --force",
                              "infer run-4 run-6 run-8 --out x --runs ./x --force",
                              "infer run-4 run-6 run-8 --out x --runs runs.csv"}) {
    EXPECT_EQ(shell(fmt::format("orrery {}", command)).exit_code, 2) << command;
    EXPECT_FALSE(fs::exists(folder_ / "x")) << command;
  }
}

TEST_F(ExistingFiles, WritingTheSameAgainNeedsNoForce) {
  const std::string script =
      "orrery platform new --nodes 32 --out p.xml\n"
      "orrery infer run-4 run-6 run-8 --out app.toml --runs timings.csv\n";
  EXPECT_EQ(shell(script + script).exit_code, 0);
}

TEST(EveryCommandThatWrites, IsTriedAboveAndTakesForce) {
  // These two have tests of their own.
  std::set<std::string> tried{"calibrate_out", "record_out"};
  for (const OutputCase& each : output_cases()) tried.insert(each.name);
  std::size_t outputs = 0;
  for (const auto& [command, flags] : flags_by_command()) {
    for (const std::string flag : {"--out", "--trace", "--sbatch", "--figures", "--save-model"}) {
      if (!flags.contains(flag)) continue;
      ++outputs;
      EXPECT_TRUE(flags.contains("--force")) << command;
      EXPECT_TRUE(
          tried.contains(normalized_name(command.substr(command.find('-') + 1) + flag.substr(1))))
          << command << flag;
    }
  }
  EXPECT_GT(outputs, 15U);
}

}  // namespace
}  // namespace orrery::testing
