#include "caf/atomics.hpp"

namespace pgas::caf {

Atom::Atom(const Heaps& heaps, Ordering& ordering, const Coarray& coarray, size_t offset, int pe)
    : ordering_(ordering),
      word_(reinterpret_cast<int32_t*>(heaps.library_address(coarray.location_on(pe) + offset))),
      own_copy_(reinterpret_cast<int32_t*>(coarray.local() + offset)),
      pe_(pe) {
  if (!coarray.has(offset, sizeof *word_)) {
    throw Error(
        "the atomic variable is outside its coarray: a subscript is out of bounds, or the "
        "variable is in an allocatable or pointer component");
  }
}

// The image may next read its own variable with a plain load, so an update of that one completes.
void Atom::define(int32_t value) {
  if (pe_ == shmem_my_pe()) return void(shmem_int32_atomic_swap(word_, value, pe_));
  ordering_.write(pe_, range(), [&] { shmem_int32_atomic_set(word_, value, pe_); });
}

int32_t Atom::ref() {
  ordering_.before_read(pe_, range());
  const int32_t value = shmem_int32_atomic_fetch(word_, pe_);
  // Programs poll with this, and a test lets the library, and other images on this core, go on.
  if (pe_ == shmem_my_pe()) shmem_int32_test(own_copy_, SHMEM_CMP_NE, value);
  return value;
}

int32_t Atom::compare_and_swap(int32_t expected, int32_t value) {
  ordering_.before_read(pe_, range());
  return shmem_int32_atomic_compare_swap(word_, expected, value, pe_);
}

void Atom::update(Update how, int32_t value) {
  if (pe_ == shmem_my_pe()) return void(fetch_and_update(how, value));
  constexpr std::array kCalls{shmem_int32_atomic_add, shmem_int32_atomic_and, shmem_int32_atomic_or,
                              shmem_int32_atomic_xor};
  ordering_.write(pe_, range(), [&] { kCalls[static_cast<size_t>(how)](word_, value, pe_); });
}

int32_t Atom::fetch_and_update(Update how, int32_t value) {
  constexpr std::array kCalls{shmem_int32_atomic_fetch_add, shmem_int32_atomic_fetch_and,
                              shmem_int32_atomic_fetch_or, shmem_int32_atomic_fetch_xor};
  ordering_.before_read(pe_, range());
  return kCalls[static_cast<size_t>(how)](word_, value, pe_);
}

}  // namespace pgas::caf
