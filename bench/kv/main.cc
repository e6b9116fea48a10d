// Runs workloads on one engine, and prints a line for each: its operations and its seconds.
// programs.py runs it.

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <sstream>
#include <string>

#include "driver.h"

namespace kv {
namespace {

constexpr const char* kUsage = R"(Usage: kv_ENGINE DIRECTORY lineorder|ycsb ROWS MEMORY_BYTES THREADS STEP...
Each step is one argument:
  load
  warm STRIDE THREADS
  get|multi-get|scan|upsert|put|partial-upsert uniform|zipfian BATCH THREADS SECONDS
  keys COUNT      Prints random keys, and opens nothing)";

int64_t Positive(std::istream& words) {
  int64_t number = 0;
  if (!(words >> number) || number <= 0) Abandon(kUsage);
  return number;
}

Pace ParsePace(std::istream& words) {
  std::string distribution;
  Pace pace{};
  words >> distribution >> pace.batch >> pace.threads >> pace.seconds;
  pace.is_zipfian = distribution == "zipfian";
  const bool is_known = pace.is_zipfian || distribution == "uniform";
  if (!words || !is_known || pace.batch <= 0 || pace.threads <= 0) Abandon(kUsage);
  return pace;
}

Measure RunStep(Driver& driver, const std::string& verb, std::istream& words) {
  if (verb == "load") return driver.Load();
  if (verb == "warm") {
    const int64_t stride = Positive(words);
    return driver.Warm(stride, Positive(words));
  }
  const Pace pace = ParsePace(words);
  if (verb == "get") return driver.Read(Reading::kGet, pace);
  if (verb == "multi-get") return driver.Read(Reading::kMultiGet, pace);
  if (verb == "scan") return driver.Read(Reading::kScan, pace);
  if (verb == "upsert") return driver.Write(Change::kUpsert, pace);
  if (verb == "put") return driver.Write(Change::kPut, pace);
  if (verb == "partial-upsert") return driver.Write(Change::kPartialUpsert, pace);
  Abandon(kUsage);
}

void PrintKeys(const Shape& shape, int64_t count) {
  Chooser chooser(shape.rows, /*is_zipfian=*/false, /*seed=*/1);
  Row row;
  while (count-- > 0) {
    shape.MakeKey(chooser.Next(), row);
    std::puts(
        (shape.has_text_key() ? std::string(row.key().text) : std::to_string(row.key().number)).c_str());
  }
}

void Run(std::span<char*> arguments) {
  if (arguments.size() < 6) Abandon(kUsage);
  const auto number = [&](size_t at) {
    std::istringstream word(arguments[at]);
    return Positive(word);
  };
  const std::unique_ptr<Shape> shape = Shape::Named(arguments[1], number(2));
  if (shape == nullptr) Abandon(kUsage);
  const Setup setup{*shape, arguments[0], static_cast<uint64_t>(number(3)), static_cast<int>(number(4))};

  std::optional<Driver> driver;
  for (const char* step : arguments.subspan(5)) {
    std::istringstream words(step);
    std::string verb;
    words >> verb;
    if (verb == "keys") {
      PrintKeys(*shape, Positive(words));
      continue;
    }
    if (!driver) {
      std::filesystem::create_directories(setup.directory);
      driver.emplace(setup);
    }
    const Measure measure = RunStep(*driver, verb, words);
    std::printf("%" PRId64 " %.6f\n", measure.operations, measure.seconds);
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace kv

int main(int argc, char** argv) { kv::Run({argv + 1, argv + argc}); }
