#include "sql/statements/plan_text.h"

#include <chrono>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/main/prepared_statement_data.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <format>

#include "schema/parse_value.h"
#include "sql/statements/listing.h"
#include "sql/statements/row_stream.h"

namespace lechwe {
namespace {

using Details = duckdb::InsertionOrderPreservingMap<std::string>;
using duckdb::MetricType;

struct Step {
  std::string name;
  std::string figures;
  Details details;
  std::vector<Step> inputs;
};

constexpr const char* kEstimate = "Estimated Cardinality";

// Spells keys as a profile does: __group_by__ is Group By.
Details WithTitles(const Details& details) {
  using duckdb::StringUtil;
  Details titled;
  for (const auto& [key, value] : details) {
    const std::string words = StringUtil::Replace(StringUtil::Replace(key, "__", ""), "_", " ");
    titled[key.starts_with("__") ? StringUtil::Title(words) : key] = value;
  }
  return titled;
}

// DuckDB gives 0 where it has none.
std::string Estimate(const Details& details) {
  const auto found = details.find(kEstimate);
  return found == details.end() || found->second == "0" ? "" : "estimated rows: " + found->second;
}

// The scan reports what it prunes only under this statement.
duckdb::unique_ptr<duckdb::SQLStatement> Analyzed(duckdb::unique_ptr<duckdb::SQLStatement> query) {
  return duckdb::make_uniq<duckdb::ExplainStatement>(std::move(query), duckdb::ExplainType::EXPLAIN_ANALYZE,
                                                     duckdb::ExplainFormat::JSON);
}

Step PlannedStep(const duckdb::PhysicalOperator& node) {
  Step step{.name = node.GetName(), .details = WithTitles(node.ParamsToString())};
  step.figures = Estimate(step.details);
  for (const duckdb::PhysicalOperator& input : node.GetChildren()) step.inputs.push_back(PlannedStep(input));
  return step;
}

Step MeasuredStep(const duckdb::ProfilingNode& node) {
  const duckdb::ProfilingInfo& info = node.GetProfilingInfo();
  Step step{.name = info.GetMetricValue<std::string>(MetricType::OPERATOR_NAME),
            .details = info.GetMetricValue<Details>(MetricType::EXTRA_INFO)};
  const std::string estimate = Estimate(step.details);
  step.figures = std::format(
      "rows: {}, {}{}time: {:.1f} ms", info.GetMetricValue<uint64_t>(MetricType::OPERATOR_CARDINALITY),
      estimate, estimate.empty() ? "" : ", ", info.GetMetricValue<double>(MetricType::OPERATOR_TIMING) * 1e3);
  for (const auto& input : node.children) step.inputs.push_back(MeasuredStep(*input));
  return step;
}

// A detail's value has a line for each item. They share one line if that is short.
void AddDetail(const std::string& key, const std::string& value, const std::string& margin,
               std::vector<std::string>& lines) {
  constexpr size_t kShortValue = 100;
  const duckdb::vector<std::string> items = duckdb::StringUtil::Split(value, '\n');
  if (items.empty() || key == kEstimate) return;
  if (items.size() == 1 || value.size() <= kShortValue) {
    lines.push_back(std::format("{}{}: {}", margin, key, duckdb::StringUtil::Join(items, ", ")));
    return;
  }
  lines.push_back(margin + key + ":");
  for (const std::string& item : items) lines.push_back(std::format("{}  {}", margin, item));
}

// A step with one input stands above it, so that only joins and unions move the tree to the right.
void AddStep(const Step& step, const std::string& lead, const std::string& margin,
             std::vector<std::string>& lines) {
  lines.push_back(std::format("{}{}{}", lead, TrimSpaces(step.name),
                              step.figures.empty() ? "" : " (" + step.figures + ")"));
  for (const auto& [key, value] : step.details) {
    AddDetail(key, value, margin + (step.inputs.empty() ? "   " : "|  "), lines);
  }
  for (const Step& input : step.inputs) {
    if (step.inputs.size() == 1) {
      AddStep(input, margin, margin, lines);
    } else {
      AddStep(input, margin + "+- ", margin + (&input == &step.inputs.back() ? "   " : "|  "), lines);
    }
  }
}

}  // namespace

std::vector<std::string> DescribePlan(duckdb::ClientContext& context,
                                      duckdb::unique_ptr<duckdb::SQLStatement> query) {
  std::vector<std::string> lines;
  InspectPlan(context, Analyzed(std::move(query)), [&](duckdb::PreparedStatementData& plan) {
    AddStep(PlannedStep(plan.physical_plan->Root().children[0]), "", "", lines);
  });
  return lines;
}

std::vector<std::string> DescribeRun(duckdb::ClientContext& context,
                                     duckdb::unique_ptr<duckdb::SQLStatement> query,
                                     const std::atomic<bool>& cancelled) {
  const auto start = std::chrono::steady_clock::now();
  // Otherwise a plan that reads only constants has no profile.
  context.config.profiling_coverage = duckdb::ProfilingCoverage::ALL;
  Listing unused;
  CHECK(StreamRows(context, Analyzed(std::move(query)), cancelled, unused));
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;

  std::vector<std::string> lines = {std::format("Total time: {:.1f} ms", elapsed.count())};
  // Above the query's steps stand the profile's root and EXPLAIN ANALYZE itself.
  AddStep(MeasuredStep(*duckdb::QueryProfiler::Get(context).GetRoot()->GetChild(0)->GetChild(0)), "", "",
          lines);
  return lines;
}

}  // namespace lechwe
