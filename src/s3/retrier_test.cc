#include "s3/retrier.h"

#include <gtest/gtest.h>

#include <numeric>
#include <vector>

#include "base/simulated_environment.h"

namespace lechwe::s3 {
namespace {

using namespace std::chrono_literals;

const Failure kSlowDown{.status = 503, .code = "SlowDown"};
const Failure kSilence{.stage = Failure::Stage::kNoReply};

class RetrierTest : public testing::Test {
 protected:
  // How many attempts a request gets that always ends so.
  int Attempts(const Outcome<void>& outcome, std::chrono::microseconds each = 0us) {
    int attempts = 0;
    const auto ended = retrier_.Run([&] {
      ++attempts;
      clock_.Advance(each.count());
      return outcome;
    });
    EXPECT_EQ(ended.has_value(), outcome.has_value() && attempts > 0);
    return attempts;
  }

  ManualClock clock_;
  SeededRandom random_{1};
  std::vector<std::chrono::microseconds> sleeps_;
  Retrier retrier_{clock_, random_, [this](auto time) { sleeps_.push_back(time); }, 10s};
};

TEST_F(RetrierTest, BacksOffForLongerAndNeverAlike) {
  EXPECT_EQ(Attempts(std::unexpected(kSlowDown)), Retrier::kMostAttempts);
  ASSERT_EQ(sleeps_.size(), 8);
  for (size_t i = 1; i < 6; ++i) EXPECT_GT(sleeps_[i], sleeps_[i - 1]);
  EXPECT_NE(sleeps_[6], sleeps_[7]);
  EXPECT_LT(std::reduce(sleeps_.begin(), sleeps_.end()), 8s);
}

TEST_F(RetrierTest, ARefusalIsFinalAndIsNoOutage) {
  EXPECT_EQ(Attempts(std::unexpected(Failure{.status = 403})), 1);
  EXPECT_EQ(Attempts({}), 1);
}

TEST_F(RetrierTest, WaitsForFewTimeouts) { EXPECT_EQ(Attempts(std::unexpected(kSilence), 10s), 2); }

TEST_F(RetrierTest, AnOutageCostsOneAttemptForEachPause) {
  EXPECT_EQ(Attempts(std::unexpected(kSilence)), Retrier::kMostUnanswered);
  EXPECT_EQ(Attempts({}), 0);
  clock_.Advance(Retrier::kPause.count());
  EXPECT_EQ(Attempts(std::unexpected(kSilence)), 1);
  EXPECT_EQ(Attempts({}), 0);
  clock_.Advance(Retrier::kPause.count());
  EXPECT_EQ(Attempts({}), 1);
  EXPECT_EQ(Attempts(std::unexpected(kSilence)), Retrier::kMostUnanswered);
}

TEST_F(RetrierTest, OneBadObjectIsNoOutage) {
  EXPECT_FALSE(retrier_.Run([&]() -> Outcome<void> {
    EXPECT_EQ(Attempts({}), 1);
    return std::unexpected(kSlowDown);
  }));
  EXPECT_EQ(Attempts({}), 1);
}

}  // namespace
}  // namespace lechwe::s3
