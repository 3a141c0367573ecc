#include "debug/race/objects.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <cctype>

#include "core/destroyer.hpp"

namespace pgas::debug::race {
namespace {

template <class Map>
const typename Map::value_type* at_or_before(const Map& map, size_t address) {
  const auto after = map.upper_bound(address);
  return after != map.begin() ? &*std::prev(after) : nullptr;
}

// GCC calls a function's static variable "name.0", and Clang calls it "function.name".
std::string name_in_the_source(std::string symbol) {
  const std::unique_ptr<char, Destroyer<free>> demangled(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr);
  if (demangled) return demangled.get();
  const size_t dot = symbol.rfind('.');
  if (dot != std::string::npos && std::isdigit(symbol[dot + 1]) != 0) symbol.erase(dot);
  return symbol.substr(symbol.rfind('.') + 1);
}

std::string part_of(Interval bytes, size_t start, std::string_view object) {
  if (bytes.size() == 1) return fmt::format("byte {} of {}", bytes.start - start, object);
  return fmt::format("bytes {} to {} of {}", bytes.start - start, bytes.end - 1 - start, object);
}

}  // namespace

Objects::Objects(const Router& router) : addresses_(router.addresses()), pe_(router.pe()) {}

bool Objects::is_shared(size_t address) const {
  const auto* byte = reinterpret_cast<const void*>(address);
  return addresses_.find(byte, 1, pgas::Access::kWrite) ||
         (has_blocks_of_its_own_ && addresses_.find_own(byte, 1));
}

std::optional<Range> Objects::at_a_neighbour(Interval bytes) const {
  const auto* mapping = at_or_before(mappings_, bytes.start);
  if (mapping == nullptr) return std::nullopt;
  const Location start{mapping->second.segment, bytes.start - mapping->first};
  if (!addresses_.may_hold(start, 1, pgas::Access::kWrite)) return std::nullopt;
  return Range{mapping->second.pe, start, bytes.size()};
}

void Objects::add_neighbour(int pe) {
  if (pe == pe_) return;
  for (const Segment segment : {Segment::kHeap, Segment::kGlobals, Segment::kLocal}) {
    if (const std::byte* start = addresses_.direct({segment, 0}, pe))
      mappings_[reinterpret_cast<size_t>(start)] = {pe, segment};
  }
}

Interval Objects::own(Location start, size_t bytes) const {
  const std::byte* place =
      start.segment != Segment::kConstants ? addresses_.try_serve(start, bytes) : nullptr;
  return interval_of(place, place != nullptr ? bytes : 0);
}

void Objects::add_block(Interval bytes, const char* made) {
  blocks_.erase(blocks_.lower_bound(bytes.start), blocks_.lower_bound(bytes.end));
  blocks_.insert({bytes.start, {bytes.end, made, Caller::here()}});
  has_blocks_of_its_own_ |= !is_shared(bytes.start);
}

std::string Objects::describe(Interval bytes) const {
  for (const auto& [name, start, size] : variables_) {
    if (bytes.start - start < size)
      return part_of(bytes, start, "the variable " + name_in_the_source(name));
  }
  const auto* found = at_or_before(blocks_, bytes.start);
  if (found != nullptr && bytes.start < found->second.end && is_shared(bytes.start)) {
    const auto& [start, block] = *found;
    return part_of(bytes, start,
                   fmt::format("the block {} {}", block.made, block.caller.describe()));
  }
  return fmt::format("{} {} of {} memory at {:#x}", bytes.size(),
                     bytes.size() == 1 ? "byte" : "bytes",
                     is_shared(bytes.start) ? "symmetric" : "private", bytes.start);
}

}  // namespace pgas::debug::race
