#include "warpfold/Target/Target.h"

#include <gtest/gtest.h>

using namespace warpfold;

TEST(Target, EveryRowIsFoundByItsName) {
  ASSERT_FALSE(allTargets().empty());
  for (const Target &target : allTargets())
    EXPECT_EQ(findTarget(target.name), &target);
}

TEST(Target, AnUnknownNameListsTheKnownOnes) {
  EXPECT_EQ(findTarget("sm_1"), nullptr);
  EXPECT_NE(unknownTargetMessage("sm_1").find("sm_90"), std::string::npos);
}
