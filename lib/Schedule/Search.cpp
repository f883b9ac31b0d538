#include "Search.h"

#include <random>

namespace warpfold {
namespace {

/// Descents from the best seeds of each family alone, to keep compile time short.
constexpr int kDescents = 2;
/// The search then leaps from the best of each family until it has priced this many schedules, in
/// all and for each family. A kernel of dynamic size is searched for each of many ranges, and so
/// less thoroughly.
constexpr size_t kPriced = 2600, kPricedInFamily = 1000, kPricedForRange = 500;
constexpr int kMaxLeaps = 1500, kStepsInLeap[] = {5, 9, 13};
constexpr int kSampledDescents = 10, kSampledSettings = 8000;

constexpr Space::Setting kReductionFavourites[] = {
#include "Fitted/ReductionFavourites.inc"
};
constexpr Space::Setting kPrefixFavourites[] = {
#include "Fitted/PrefixFavourites.inc"
};

/// Whether the body needs few registers of its own, so that the cost model's count can be trusted.
bool hasPlainBody(KernelInfo &info) {
  constexpr int kMaxOps = 80;
  int ops = 0;
  bool isWide = false;
  info.kernel.walk([&](mlir::Operation *op) {
    ++ops;
    isWide |= llvm::any_of(op->getResultTypes(), [&](mlir::Type type) {
      return type.isF64() || (type.isInteger(64) && info.isSwept(op));
    });
  });
  return ops <= kMaxOps && (!isWide || info.keepsOrder());
}

class Search {
public:
  Search(KernelInfo &info, const Constraints &constraints)
      : info(info), constraints(constraints), space(info, constraints),
        model(info, constraints.target, constraints.overlaps), isPlain(hasPlainBody(info)) {}

  void run() {
    descendFromSeeds();
    if (constraints.target.isFitted)
      descendFromFavourites();
    if (found.empty())
      sample();
    leapFromBest();
  }

  void descendFromSeeds() {
    // One pass over the knobs shows which seeds are worth following.
    std::vector<Space::Setting> starts = space.seeds();
    llvm::erase_if(starts,
                   [&](const Space::Setting &setting) { return costOf(setting) == HUGE_VAL; });
    for (Space::Setting &setting : starts)
      turnEachKnob(setting);
    std::ranges::sort(starts, {}, [&](const Space::Setting &s) { return std::pair(costOf(s), s); });
    starts.erase(llvm::unique(starts), starts.end());
    std::map<int, int> descents;
    for (const Space::Setting &setting : starts)
      if (descents[setting[Space::Family]]++ < kDescents)
        descend(setting);
  }

  /// The best hollows are narrow, and what was fastest for another kernel often lies in one.
  void descendFromFavourites() {
    std::vector<std::pair<double, Space::Setting>> starts;
    for (const Space::Setting &setting : info.keepsOrder() ? llvm::ArrayRef(kPrefixFavourites)
                                                           : llvm::ArrayRef(kReductionFavourites))
      if (setting == space.confine(setting) && costOf(setting) != HUGE_VAL)
        starts.emplace_back(costOf(setting), setting);
    llvm::sort(starts);
    for (const Space::Setting &setting :
         llvm::make_second_range(llvm::ArrayRef(starts).take_front(kDescents)))
      descend(setting);
  }

  /// A descent stops in the nearest hollow. A few random steps from the best lead to others.
  void leapFromBest() {
    size_t wanted = constraints.otherSizes.empty()
                        ? std::max(kPriced, kPricedInFamily * bests.size())
                        : kPricedForRange;
    for (int leap = 0; leap < kMaxLeaps && !bests.empty() && found.size() < wanted; ++leap) {
      // The better of two draws, so that a family that is behind gets fewer turns.
      auto draw = [&] {
        return std::next(bests.begin(), static_cast<int>(random() % bests.size()))->second;
      };
      Space::Setting setting = std::min({draw(), draw()}).second;
      for (int step = 0; step < kStepsInLeap[leap % std::size(kStepsInLeap)]; ++step) {
        int &value = setting[random() % Space::NumKnobs];
        value = std::max(random() % 2 == 0 ? value + 1 : value - 1, 0);
      }
      if (setting = space.confine(setting); costOf(setting) != HUGE_VAL)
        descend(setting);
    }
  }

  void sample() {
    for (int tried = 0, descents = 0; tried < kSampledSettings; ++tried) {
      Space::Setting setting;
      for (int knob = 0; knob < Space::NumKnobs; ++knob)
        setting[knob] = static_cast<int>(random() % space.rangeOf(knob));
      // Most knobs are best left low, and most high ones do not fit.
      for (int &value : setting)
        value = random() % 4 == 0 ? 0 : value;
      setting = space.confine(setting);
      if (costOf(setting) != HUGE_VAL && descents++ < kSampledDescents)
        descend(setting);
    }
  }

  std::vector<Choice> found;

private:
  double costOf(const Space::Setting &setting) {
    auto [entry, isNew] = costs.try_emplace(space.numberOf(setting), HUGE_VAL);
    std::optional<Schedule> schedule = isNew ? space.build(setting) : std::nullopt;
    if (!schedule)
      return entry->second;
    llvm::Expected<Distribution> plan = Distribution::get(info, constraints.target, *schedule);
    if (!plan) {
      llvm::consumeError(plan.takeError());
      return entry->second;
    }
    if (schedule->pipeline > 1 &&
        llvm::none_of(plan->loads[0], [&](const LoadPlan &load) { return plan->usesRing(load); }))
      return entry->second;
    // Left alone, the assembler spends registers freely, and fewer workgroups fit than were counted
    // on.
    if (constraints.target.isFitted && isPlain)
      plan->schedule.residents = schedule->residents =
          estimateResidents(info, *plan, constraints.target);
    CostModel::Estimate estimate = model.estimate(*plan);
    // A row in registers easily spills, and so do the masks of a ragged one. So they get more if
    // three launches still fit at once.
    bool isRagged = info.reductionLoop >= 0 && !plan->hasLoop && !plan->unit &&
                    plan->groups * plan->tile.back() > info.estimateExtent(info.reductionLoop);
    if (int64_t fewer = schedule->residents * 3 / 4;
        (info.numSweeps > 1 || info.keepsOrder() || isRagged) && fewer >= 3 * estimate.share)
      schedule->residents = fewer;
    found.push_back({*schedule, std::move(estimate), setting});
    entry->second = found.back().estimate.ns;
    std::pair own(entry->second, setting);
    auto &best = bests.try_emplace(setting[Space::Family], own).first->second;
    best = std::min(best, own);
    return entry->second;
  }

  bool tryMove(Space::Setting &setting, const Space::Setting &moved) {
    if (costOf(moved) >= costOf(setting))
      return false;
    setting = moved;
    return true;
  }

  bool turnEachKnob(Space::Setting &setting) {
    bool improved = false;
    for (int knob = Space::Narrowing; knob < Space::NumKnobs; ++knob) {
      Space::Setting moved = setting;
      for (moved[knob] = 0; moved[knob] < space.rangeOf(knob); ++moved[knob])
        improved |= tryMove(setting, moved);
    }
    return improved;
  }

  /// Turns two knobs a step each, as in moving a factor of two from lanes to warps. One knob at a
  /// time often cannot get there.
  bool turnTwoKnobs(Space::Setting &setting) {
    for (int first = Space::Narrowing; first < Space::NumKnobs; ++first) {
      for (int second = Space::Narrowing; second < first; ++second) {
        for (auto [one, other] : {std::pair(1, -1), {-1, 1}, {1, 1}, {-1, -1}}) {
          Space::Setting moved = setting;
          moved[first] += one, moved[second] += other;
          if (std::min(moved[first], moved[second]) >= 0 && moved == space.confine(moved) &&
              tryMove(setting, moved))
            return true;
        }
      }
    }
    return false;
  }

  void descend(Space::Setting setting) {
    while (turnEachKnob(setting) || turnTwoKnobs(setting)) {
    }
  }

  KernelInfo &info;
  const Constraints &constraints;
  Space space;
  CostModel model;
  bool isPlain;
  llvm::DenseMap<uint64_t, double> costs;
  /// For each family, its lowest cost so far.
  std::map<int, std::pair<double, Space::Setting>> bests;
  std::mt19937 random; // NOLINT(bugprone-random-generator-seed): a search must be repeatable.
};

double nanosecondsOf(const Choice &choice) { return choice.estimate.ns; }

/// Of the best schedules for the estimated extents, the one that does best over the other sizes
/// too.
Choice chooseForRange(KernelInfo &info, const Constraints &constraints,
                      std::vector<Choice> &found) {
  constexpr size_t kContenders = 96;
  std::ranges::sort(found, {}, nanosecondsOf);
  found.resize(std::min(found.size(), kContenders));
  std::vector<double> costs;
  std::vector<bool> hasLoop;
  for (const Choice &choice : found) {
    costs.push_back(std::log(choice.estimate.ns));
    hasLoop.push_back(
        llvm::cantFail(Distribution::get(info, constraints.target, choice.schedule)).hasLoop);
  }
  for (const Point &sizes : constraints.otherSizes) {
    KernelInfo other(info.kernel);
    for (int loop = 0; loop < info.numLoops(); ++loop)
      other.setEstimate(loop, sizes[loop], info.isBounded(loop));
    CostModel model(other, constraints.target, constraints.overlaps);
    for (auto [choice, cost, loops] : llvm::zip(found, costs, hasLoop)) {
      if (info.reductionLoop >= 0)
        other.setEstimate(info.reductionLoop, sizes.back(), !loops);
      auto plan =
          llvm::expectedToOptional(Distribution::get(other, constraints.target, choice.schedule));
      cost += plan ? std::log(model.estimate(*plan).ns) : HUGE_VAL;
    }
  }
  return found[std::ranges::min_element(costs) - costs.begin()];
}

} // namespace

std::optional<Choice> priceSchedule(KernelInfo &info, const Constraints &constraints,
                                    const Schedule &schedule) {
  std::optional<Distribution> plan =
      llvm::expectedToOptional(Distribution::get(info, constraints.target, schedule));
  if (!plan)
    return std::nullopt;
  return Choice{schedule,
                CostModel(info, constraints.target, constraints.overlaps).estimate(*plan)};
}

std::optional<Choice> chooseSchedule(KernelInfo &info, const Constraints &constraints) {
  Search search(info, constraints);
  search.run();
  if (search.found.empty())
    return std::nullopt;
  if (!constraints.otherSizes.empty())
    return chooseForRange(info, constraints, search.found);
  return *std::ranges::min_element(search.found, {}, nanosecondsOf);
}

std::vector<Choice> sampleSchedules(KernelInfo &info, const Constraints &constraints) {
  Search search(info, constraints);
  search.run();
  search.sample();
  std::vector<Choice> choices;
  llvm::DenseSet<size_t> seen;
  for (Choice &choice : search.found)
    if (seen.insert(static_cast<size_t>(hash_value(choice.schedule)) >> 1).second)
      choices.push_back(std::move(choice));
  std::ranges::sort(choices, {}, nanosecondsOf);
  return choices;
}

} // namespace warpfold
