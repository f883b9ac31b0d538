#include "Tuner/Search.h"

#include <cctype>
#include <charconv>
#include <cmath>
#include <numbers>

namespace warpfold::bench {
namespace {

/// A field's name, and the position in its list.
using Slot = std::pair<std::string, int>;

/// Reads the numbers of `name = [1, 2], other = 3`. A list of ones is printed as no list at all,
/// so a one in a list reads as zero, like anything else that is left out.
std::vector<int64_t> readFields(std::string_view text, std::map<Slot, size_t> &slots) {
  std::vector<int64_t> values;
  Slot slot;
  bool inList = false;
  for (const char *at = text.data(), *end = at + text.size(); at < end;) {
    int64_t value = 0;
    if (std::isalpha(static_cast<unsigned char>(*at))) {
      for (slot = {}; at < end && std::isalpha(static_cast<unsigned char>(*at)); ++at)
        slot.first += *at;
    } else if (auto read = std::from_chars(at, end, value); read.ec == std::errc()) {
      size_t index = slots.try_emplace(slot, slots.size()).first->second;
      values.resize(slots.size());
      values[index] = inList && value == 1 ? 0 : value;
      ++slot.second;
      at = read.ptr;
    } else {
      inList = *at == '[' || (inList && *at != ']');
      ++at;
    }
  }
  return values;
}

/// One for each field that differs, and a little for each doubling by which it does.
double distance(std::span<const int64_t> a, std::span<const int64_t> b) {
  double total = 0;
  for (size_t i = 0; i < a.size(); ++i)
    if (a[i] != b[i])
      total += 1 + std::abs(std::log2(std::fmax(a[i], 1) / std::fmax(b[i], 1))) / 2;
  return total;
}

} // namespace

Search::Search(std::span<const Candidate> candidates, size_t known) : isTried(candidates.size()) {
  std::map<Slot, size_t> slots;
  for (const Candidate &candidate : candidates)
    fields.push_back(readFields(candidate.schedule, slots));
  for (std::vector<int64_t> &values : fields)
    values.resize(slots.size());
  isTried[known] = true;
}

std::optional<size_t> Search::takeFrom(size_t start) {
  for (size_t step = 0; step < isTried.size(); ++step) {
    size_t candidate = (start + step) % isTried.size();
    if (!isTried[candidate]) {
      isTried[candidate] = true;
      return candidate;
    }
  }
  return std::nullopt;
}

std::optional<size_t> Search::explore() {
  if (++explored % 2)
    return takeFrom(0);
  // Multiples of the golden ratio spread evenly however many are taken. Squaring leans them
  // toward the better predictions.
  double share = std::fmod(double(explored) / 2 * std::numbers::phi, 1);
  return takeFrom(size_t(share * share * double(isTried.size())));
}

std::optional<size_t> Search::climb() {
  // Half the steps start from the leader, and the others from the runners-up.
  constexpr size_t kTurns[] = {0, 1, 0, 2, 0, 3};
  std::vector<size_t> best = leaders(kTurns[climbed++ % std::size(kTurns)] + 1);
  if (best.empty())
    return explore();
  size_t nearest = 0;
  double least = INFINITY;
  for (size_t candidate = 0; candidate < fields.size(); ++candidate) {
    double apart = isTried[candidate] ? INFINITY : distance(fields[best.back()], fields[candidate]);
    if (apart < least) {
      least = apart;
      nearest = candidate;
    }
  }
  return takeFrom(nearest);
}

std::vector<size_t> Search::leaders(size_t count) const {
  std::vector<size_t> best;
  for (auto at = bySeconds.begin(); at != bySeconds.end() && best.size() < count; ++at)
    best.push_back(at->second);
  return best;
}

} // namespace warpfold::bench
