// What release 0.1.0 stored, took and answered must keep working. See docs/guides/testing.md.

#include <algorithm>
#include <sstream>

#include <nlohmann/json.hpp>

#include "model/model.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/run_table.hpp"
#include "support/text.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr double tolerance = 0.005;

fs::path released() { return source_dir() / "tests/release/0.1.0"; }

std::string text_of(const fs::path& file) { return read_file(released() / file, 1 << 20); }

Words lines_of(const std::string& text) { return split(trimmed(text), '\n'); }

Words files_in(const char* folder) {
  Words files;
  for (const auto& entry : fs::directory_iterator(released() / folder)) {
    files.push_back(entry.path().lexically_relative(released()));
  }
  std::ranges::sort(files);
  return files;
}

/// A program of the build, in the release's folder.
ProcessResult run_there(Words command) {
  command.front() = build_dir() / command.front();
  command.insert(command.begin(), {"env", "--chdir", released()});
  return run_process({command});
}

/// The file's own cells, by a plain split: only the `hardware` and later columns need quotes.
std::vector<Words> plain_cells(const std::string& text) {
  std::vector<Words> rows;
  for (const std::string& line : lines_of(text)) rows.push_back(split(line, ','));
  return rows;
}

/// Rows whose last three cells are a median, a low and a high time, with today's in their place
/// where the release's were wrong.
std::vector<Words> corrected(const std::string& file, std::vector<Words> rows) {
  for (const Words& median : plain_cells(text_of("corrected.csv"))) {
    if (median.front() == file) rows.at(std::stoul(median[1]) - 1).end()[-3] = median.at(2);
  }
  for (const Words& interval : plain_cells(text_of("intervals.csv"))) {
    if (interval.front() != file) continue;
    std::copy_n(interval.begin() + 2, 2, rows.at(std::stoul(interval[1]) - 1).end() - 2);
  }
  return rows;
}

/// Each is named MODEL_on_PLATFORM.csv.
class ReleasedPredictions : public ::testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(, ReleasedPredictions, ::testing::ValuesIn(files_in("predictions")));

TEST_P(ReleasedPredictions, StillHold) {
  const Words names = split(fs::path(GetParam()).stem().string(), '_');
  const ProcessResult result =
      run_there({"orrery", "predict", "--model", "models/" + names.front() + ".json", "--platform",
                 "platforms/" + names.back() + ".xml", "--runs", GetParam(), "--format", "json"});
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  const auto answers = nlohmann::json::parse(result.output);
  const std::vector<Words> rows = corrected(GetParam(), plain_cells(text_of(GetParam())));
  ASSERT_EQ(answers.size(), rows.size() - 1);
  for (const char* name : {"predicted_seconds", "low_seconds", "high_seconds"}) {
    const auto column = std::ranges::find(rows.front(), name) - rows.front().begin();
    for (std::size_t row = 1; row < rows.size(); ++row) {
      EXPECT_NEAR(answers[row - 1][name].get<double>() / std::stod(rows[row].at(column)), 1,
                  tolerance)
          << GetParam() << ':' << row + 1 << ": " << name;
    }
  }
}

TEST(Release, EveryFlagIsStillThere) {
  for (const std::string& line : lines_of(text_of("flags.txt"))) {
    const Words parts = split(line, ':');
    const std::string help = run_there(split(parts.at(0) + " --help", ' ')).output;
    for (const std::string& flag : split(trimmed(parts.at(1)), ' ')) {
      EXPECT_TRUE(contains(help, flag + ' ')) << parts[0];
    }
  }
}

// Each line under a command must begin a line of its output, so columns may be added on the right.
TEST(Release, CommandsPrintTheirColumnsAndReadScenariosAndPlatformsAlike) {
  if (!ORRERY_HAS_MPI) GTEST_SKIP() << "built without MPI";
  const TemporaryFolder folder;
  std::string command;
  std::string printed;
  for (const std::string& line : lines_of(text_of("commands.txt"))) {
    if (!line.starts_with("$ ")) {
      EXPECT_TRUE(contains(printed, '\n' + line)) << command;
      continue;
    }
    command = "orrery" + line.substr(1);
    Words words = split(command, ' ');
    fs::remove(folder / "out");
    std::ranges::replace(words, "OUT", folder / "out");
    const ProcessResult result = run_there(words);
    EXPECT_EQ(result.exit_code, 0) << command << '\n' << result.errors;
    printed = '\n' + result.output + '\n' + result.errors;
  }
}

TEST(Release, RunTablesOpenWhole) {
  for (const std::string& file : files_in("tables")) {
    SCOPED_TRACE(file);
    const scenarios::RunTable table = scenarios::read_run_table(released() / file);
    EXPECT_EQ(table.warnings, Words{});
    const std::vector<Words> rows = plain_cells(text_of(file));
    ASSERT_EQ(table.rows.size(), rows.size() - 1);
    for (std::size_t column = 0; column < rows.front().size(); ++column) {
      const std::string& name = rows.front()[column];
      for (std::size_t row = 1; row < rows.size(); ++row) {
        const std::string& cell = rows[row].at(column);
        if (name == "seconds") {
          EXPECT_EQ(table.rows[row - 1].seconds, to_number(cell));
        } else if (scenarios::is_run_column(name) && !cell.empty()) {
          EXPECT_EQ(scenarios::column_text(table.rows[row - 1].run, name), cell) << name;
        }
      }
    }
  }
}

TEST(Release, NewRowsLeaveAStoredTablesCellsWhereTheyWere) {
  const TemporaryFolder folder;
  const std::string before = text_of("tables/h200.csv");
  const std::string table = folder.write("runs.csv", before);
  const scenarios::Measurement row{
      scenarios::from_settings(Words{"workload=nbody", "bodies=9"}), 1, {{"worker_balance", "1"}}};
  scenarios::append_measurements(table, {{row}});
  const Words after = lines_of(read_file(table, 1 << 20));
  ASSERT_EQ(after.size(), lines_of(before).size() + 1);
  for (std::size_t line = 0; const std::string& old : lines_of(before)) {
    EXPECT_TRUE(after[line++].starts_with(old + ',')) << old;
  }
}

TEST(Release, ModelsOpenWhole) {
  for (const std::string& file : files_in("models")) {
    const auto rewritten = nlohmann::json::parse(model_text(model::read_model(released() / file)));
    EXPECT_EQ(nlohmann::json::diff(nlohmann::json::parse(text_of(file)), rewritten).dump(), "[]")
        << file;
  }
}

TEST(Release, AProgramAgainstItsHeaderGivesTheSameAnswers) {
  const auto numbers_in = [](const std::string& text) {
    std::istringstream stream(text);
    return std::vector(std::istream_iterator<double>(stream), std::istream_iterator<double>());
  };
  std::vector<Words> rows;
  for (const std::string& line : lines_of(text_of("program.out"))) rows.push_back(split(line, ' '));
  std::vector<double> expected;
  for (const Words& row : corrected("program.out", rows))
    for (const std::string& cell : row) expected.push_back(std::stod(cell));
  for (const char* program : {"program_with_released_header", "program_with_current_header"}) {
    const ProcessResult result = run_there({fs::path("tests/release") / program});
    EXPECT_EQ(result.exit_code, 0) << result.errors;
    const std::vector<double> answers = numbers_in(result.output);
    ASSERT_EQ(answers.size(), 9U);
    for (std::size_t index = 0; index < answers.size(); ++index) {
      EXPECT_NEAR(answers[index] / expected.at(index), 1, tolerance) << program;
    }
  }
}

}  // namespace
}  // namespace orrery::testing
