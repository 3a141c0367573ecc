#include "shm/program_image.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "core/bytes.hpp"
#include "core/os/loaded_objects.hpp"
#include "core/os/mapping.hpp"

namespace pgas::shm {
namespace {

std::span<std::byte> between(uintptr_t start, uintptr_t end) {
  return {reinterpret_cast<std::byte*>(start), end - start};
}

std::string_view contents_of(const LoadedObject& program, const Elf64_Phdr& header) {
  return {reinterpret_cast<const char*>(program.address_of(header)), header.p_filesz};
}

// Empty if the notes hold none.
std::string_view build_id_in(std::string_view notes, size_t alignment) {
  for (Elf64_Nhdr note{}; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const size_t start = round_up(sizeof note + note.n_namesz, alignment);
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU")) {
      return notes.substr(start, note.n_descsz);
    }
    notes.remove_prefix(std::min(notes.size(), round_up(start + note.n_descsz, alignment)));
  }
  return {};
}

}  // namespace

ProgramImage ProgramImage::find() {
  const LoadedObject program = LoadedObject::executable();
  const size_t page = page_size();

  uintptr_t lowest = UINTPTR_MAX;
  uintptr_t writable_from = 0;
  for (const auto& header : program.headers) {
    const uintptr_t start = program.address_of(header);
    if (header.p_type == PT_LOAD) lowest = std::min(lowest, start);
    if (header.p_type == PT_GNU_RELRO) writable_from = start + header.p_memsz;
  }

  ProgramImage image;
  bool past_constants = false;
  for (const auto& header : program.headers) {
    if (header.p_type != PT_LOAD) continue;
    const uintptr_t address = program.address_of(header);
    const uintptr_t end = round_up(address + header.p_memsz, page);
    if ((header.p_flags & PF_W) == 0) {
      if (image.writable.empty()) continue;
      image.parts.push_back({Segment::kConstants, between(address, address + header.p_memsz)});
      past_constants = true;
      continue;
    }
    const uintptr_t start = round_down(std::max(address, writable_from), page);
    if (start >= end) continue;
    const uintptr_t loaded_end = std::max(start, round_up(address + header.p_filesz, page));
    image.writable.push_back({between(start, end), loaded_end - start});
    image.parts.push_back({Segment::kGlobals, between(start, end)});
    if (!past_constants) image.globals = image.all_writable();
  }
  if (!image.writable.empty()) {
    image.constants = between(lowest, reinterpret_cast<uintptr_t>(image.globals.data()));
  }
  return image;
}

std::span<std::byte> ProgramImage::all_writable() const noexcept {
  if (writable.empty()) return {};
  const std::span last = writable.back().pages;
  return {writable.front().pages.data(), last.data() + last.size()};
}

uint64_t ProgramImage::identity() {
  const LoadedObject program = LoadedObject::executable();
  const std::hash<std::string_view> hash;
  for (const Elf64_Phdr& header : program.headers) {
    if (header.p_type != PT_NOTE) continue;
    const auto id = build_id_in(contents_of(program, header), std::max<size_t>(header.p_align, 4));
    if (!id.empty()) return hash(id);
  }
  uint64_t sum = 0;
  for (const Elf64_Phdr& header : program.headers) {
    if (header.p_type != PT_LOAD || (header.p_flags & (PF_R | PF_W)) != PF_R) continue;
    sum = std::rotl(sum, 21) + hash(contents_of(program, header));
  }
  return sum;
}

bool ProgramImage::names_symbol(std::string_view name) {
  const LoadedObject program = LoadedObject::executable();
  const std::string_view names(reinterpret_cast<const char*>(program.dynamic_value(DT_STRTAB)),
                               program.dynamic_value(DT_STRSZ));
  return names.find(name) != std::string_view::npos;
}

}  // namespace pgas::shm
