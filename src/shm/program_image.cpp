#include "shm/program_image.hpp"

#include <link.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/bytes.hpp"
#include "core/mapping.hpp"

namespace pgas::shm {
namespace {

dl_phdr_info executable() {
  dl_phdr_info first{};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* result) {
        auto& found = *static_cast<dl_phdr_info*>(result);
        found.dlpi_addr = object->dlpi_addr;
        found.dlpi_phdr = object->dlpi_phdr;
        found.dlpi_phnum = object->dlpi_phnum;
        return 1;  // The executable comes first.
      },
      &first);
  return first;
}

std::span<std::byte> between(uintptr_t start, uintptr_t end) {
  return {reinterpret_cast<std::byte*>(start), end - start};
}

}  // namespace

ProgramImage ProgramImage::find() {
  const dl_phdr_info program = executable();
  const std::span headers(program.dlpi_phdr, program.dlpi_phnum);
  const size_t page = page_size();

  uintptr_t lowest = UINTPTR_MAX;
  uintptr_t writable_from = 0;
  for (const auto& header : headers) {
    const uintptr_t start = program.dlpi_addr + header.p_vaddr;
    if (header.p_type == PT_LOAD) lowest = std::min(lowest, start);
    if (header.p_type == PT_GNU_RELRO) writable_from = start + header.p_memsz;
  }

  ProgramImage image;
  for (const auto& header : headers) {
    if (header.p_type != PT_LOAD || (header.p_flags & PF_W) == 0) continue;
    const uintptr_t address = program.dlpi_addr + header.p_vaddr;
    image.shape = std::rotl(image.shape, 21) + header.p_memsz * page + header.p_vaddr % page;
    const uintptr_t start = round_down(std::max(address, writable_from), page);
    const uintptr_t end = round_up(address + header.p_memsz, page);
    const uintptr_t loaded_end = std::max(start, round_up(address + header.p_filesz, page));
    if (start < end) image.writable.push_back({between(start, end), loaded_end - start});
  }
  if (!image.writable.empty()) {
    const std::span last = image.writable.back().pages;
    image.globals = {image.writable.front().pages.data(), last.data() + last.size()};
    image.constants = between(lowest, reinterpret_cast<uintptr_t>(image.globals.data()));
  }
  return image;
}

}  // namespace pgas::shm
