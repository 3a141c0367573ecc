#include "shm/node_memory.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

namespace pgas::shm {
namespace {

// Each PE starts with the next PE, so that no single Unix socket is swamped.
std::vector<FileExchange::Address> neighbours_in_turn(const NodeMemory::Config& config) {
  std::vector<FileExchange::Address> addresses;
  for (const auto& member : config.members) {
    if (member.pe > config.pe) addresses.push_back(member.address);
  }
  for (const auto& member : config.members) {
    if (member.pe < config.pe) addresses.push_back(member.address);
  }
  return addresses;
}

PeSet node_of(const NodeMemory::Config& config) {
  const auto& all = config.members;
  return {all.front().pe, all.size() > 1 ? all[1].pe - all[0].pe : 1, static_cast<int>(all.size())};
}

}  // namespace

size_t NodeMemory::heap_alignment(size_t capacity) noexcept {
  return std::clamp(std::bit_floor(capacity), kHugePage, kGiB);
}

NodeMemory::NodeMemory(const Config& config, const FileExchange& exchange, AddressMap& addresses)
    : addresses_(addresses),
      node_(node_of(config)),
      local_heap_size_(config.local_heap_size),
      library_bytes_(config.library_bytes),
      heap_offset_(library_bytes_ + config.local_capacity),
      file_(File::in_memory("pgas-heap", heap_offset_ + config.heap_origin + config.heap_capacity)),
      own_(Mapping::shared(file_, heap_alignment(config.heap_capacity),
                           heap_offset_ + config.heap_origin)) {
  for (auto& entries : tables_) entries.resize(config.members.size());
  enter(config.pe, own_.data(), config.image.globals.data());

  std::vector<int> files{file_.get()};
  if (config.globals != nullptr) files.push_back(config.globals->get());
  exchange.swap(
      config.pe, files, neighbours_in_turn(config), [&](int pe, const std::vector<File>& theirs) {
        map_neighbour(*std::ranges::lower_bound(config.members, pe, {}, &Member::pe), theirs);
      });

  addresses.set_node(node_);
  const auto bind = [&](Segment segment, std::span<std::byte> own) {
    addresses.bind(segment, own, table(segment));
  };
  bind(Segment::kLibrary, own_.bytes().first(library_bytes_));
  bind(Segment::kHeap, heap().first(0));
  bind(Segment::kLocal, local_heap().first(0));
  bind(Segment::kGlobals, config.image.globals);
  bind(Segment::kConstants, config.image.constants);
  addresses.set_image_parts(config.image.parts);
}

void NodeMemory::enter(int pe, std::byte* library, std::byte* globals) {
  const auto slot = static_cast<size_t>(node_.rank_of(pe));
  table(Segment::kLibrary)[slot] = library;
  table(Segment::kLocal)[slot] = library + library_bytes_;
  table(Segment::kHeap)[slot] = library + heap_offset_;
  table(Segment::kGlobals)[slot] = globals;
}

void NodeMemory::map_neighbour(const Member& member, const std::vector<File>& files) {
  // Aligned, so that the neighbour's huge pages map as huge pages here too.
  std::byte* library = neighbours_.emplace_back(Mapping::shared(files.at(0), kHugePage, 0)).data();
  std::byte* globals = nullptr;
  if (files.size() > 1 && member.runs_our_executable) {
    globals = neighbours_.emplace_back(Mapping::shared(files[1])).data();
  }
  enter(member.pe, library, globals);
}

std::atomic_ref<size_t> NodeMemory::local_heap_size_in(std::byte* library) const noexcept {
  return std::atomic_ref(*reinterpret_cast<size_t*>(library + local_heap_size_.offset));
}

void NodeMemory::publish_local_heap_size() const noexcept {
  local_heap_size_in(own_.data()).store(addresses_.own(Segment::kLocal).size());
}

void NodeMemory::close_unused() const noexcept {
  const size_t heap_end = heap_offset_ + addresses_.own(Segment::kHeap).size();
  for (std::byte* library : tables_[static_cast<size_t>(Segment::kLibrary)]) {
    forbid_access({library + library_bytes_ + local_heap_size_in(library), library + heap_offset_});
    forbid_access({library + heap_end, library + own_.size()});
  }
}

void NodeMemory::leave_mapped() noexcept {
  own_.release();
  for (Mapping& neighbour : neighbours_) neighbour.release();
}

void NodeMemory::make_private() const {
  map_over(own_.bytes(), file_, 0, Sharing::kCopyOnWrite);
  include_in_core_dumps(own_.bytes(), false);
  close_unused();
}

}  // namespace pgas::shm
