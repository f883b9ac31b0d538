#include "Families/Family.h"
#include "Harness/Selection.h"
#include "Tuner/Search.h"
#include "Tuner/Supervisor.h"
#include "warpfold/Runtime/Error.h"

#include <csignal>
#include <gtest/gtest.h>
#include <set>
#include <unistd.h>

using namespace warpfold;
using namespace warpfold::bench;

namespace {

std::set<std::string> namesOf(const CaseQuery &query) {
  std::set<std::string> names;
  for (const Case &one : findCases(query))
    names.insert(one.name);
  return names;
}

std::vector<Candidate> candidatesOf(const std::vector<std::string> &fields) {
  std::vector<Candidate> candidates;
  for (const std::string &text : fields)
    candidates.push_back({"#warpfold.schedule<" + text + ">"});
  return candidates;
}

} // namespace

TEST(Families, NoCaseIsBothFittedAndReported) {
  for (std::string family : {"matvec", "reductions"}) {
    std::set<std::string> fitted = namesOf({{family + "/fit"}});
    EXPECT_GE(fitted.size(), 30u);
    for (std::string set : {"/report", family == "matvec" ? "/headline" : "/named"})
      for (const std::string &name : namesOf({{family + set}}))
        EXPECT_FALSE(fitted.contains(name)) << name;
  }
}

TEST(Families, FiltersApplyBeforeOverrides) {
  EXPECT_EQ(namesOf({.families = {"matvec/headline"},
                     .filters = {{"N", {"1024"}}, {"type", {"bf16"}}},
                     .overrides = {{"M", {"2"}}, {"N", {"7", "9"}}}}),
            (std::set<std::string>{"BM_2_7_4096_bf16", "BM_2_9_4096_bf16"}));
}

TEST(Selection, RunsHoldBothEdgesAndDoNotOverlap) {
  for (int64_t extent : {1, 2, 3, 17, 100, 4097}) {
    for (int64_t wanted : {0, 2, 15, 16, 99, 4096}) {
      std::vector<bench::Run> runs = spreadRuns(extent, wanted);
      int64_t end = 0;
      for (bench::Run run : runs) {
        EXPECT_GE(run.start, end);
        EXPECT_GT(run.count, 0);
        end = run.start + run.count;
      }
      EXPECT_EQ(runs.front().start, 0);
      EXPECT_EQ(end, extent);
    }
  }
}

TEST(Selection, GathersAlongAMiddleAxis) {
  for (ElementType type : {ElementType::I4, ElementType::I32}) {
    HostTensor tensor({type, {2, 3, 1}});
    for (int i = 0; i < 6; ++i)
      tensor.set(i, i);
    const bench::Run positions[] = {{0, 1}, {2, 1}};
    HostTensor picked = Selection::along(tensor.shape(), 1, positions).gather(tensor);
    EXPECT_EQ(picked.shape(), (Shape{2, 2, 1}));
    EXPECT_EQ((std::vector{picked.get(0), picked.get(1), picked.get(2), picked.get(3)}),
              (std::vector<double>{0, 2, 3, 5}));
  }
}

TEST(Search, GivesEachUnknownCandidateOnce) {
  std::vector<std::string> fields;
  for (int i = 1; i <= 50; ++i)
    fields.push_back(concat("split = ", i));
  Search search(candidatesOf(fields), 3);
  std::multiset<size_t> given{3};
  while (auto next = given.size() < 20 ? search.explore() : search.climb()) {
    given.insert(*next);
    search.report(*next, double(*next % 7));
  }
  ASSERT_EQ(given.size(), 50u);
  EXPECT_EQ(std::set(given.begin(), given.end()).size(), 50u);
}

TEST(Search, ClimbsToTheNearestNeighbourOfTheFastest) {
  Search search(candidatesOf({"lanes = [1, 32], unroll = [8, 4], split = 2",
                              "lanes = [1, 32], unroll = [1, 16]", "lanes = [4, 8]",
                              "lanes = [1, 32], unroll = [1, 2]", "lanes = [1, 32]"}),
                4);
  search.report(4, 1.0);
  EXPECT_EQ(search.climb(), 3u);
  EXPECT_EQ(search.climb(), 1u);
}

TEST(Supervisor, CarriesOnAfterACrashALostDeviceAndAHang) {
  std::vector<Case> cases{{"a"}, {"crashes"}, {"faults"}, {"hangs"}, {"e"}};
  int finished[2];
  ASSERT_EQ(pipe(finished), 0);
  int status = supervise(cases, [&](size_t first, const BeginCase &begin) -> int {
    for (size_t i = first; i < cases.size(); ++i) {
      begin(i, cases[i].name == "hangs" ? 1 : 0);
      if (cases[i].name == "crashes")
        raise(SIGKILL);
      if (cases[i].name == "faults")
        abandonProcess();
      if (cases[i].name == "hangs")
        pause();
      EXPECT_EQ(write(finished[1], cases[i].name.data(), 1), 1);
    }
    _exit(0);
  });
  EXPECT_EQ(status, 1);
  char names[8] = {};
  EXPECT_EQ(read(finished[0], names, 7), 2);
  EXPECT_STREQ(names, "ae");
}
