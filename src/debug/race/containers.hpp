// Containers that take their memory from malloc. The program may have its own operator new, and a
// hook may run within it, while it holds a lock.
#pragma once

#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <new>
#include <unordered_map>
#include <vector>

namespace pgas::debug::race {

template <class T>
struct FromMalloc {
  using value_type = T;

  FromMalloc() = default;
  template <class Other>
  FromMalloc(const FromMalloc<Other>& /*other*/) noexcept {}

  T* allocate(size_t count) {
    void* memory = std::malloc(count * sizeof(T));  // NOLINT(bugprone-sizeof-expression)
    return memory != nullptr ? static_cast<T*>(memory) : throw std::bad_alloc();
  }
  void deallocate(T* memory, size_t /*count*/) noexcept { std::free(memory); }

  bool operator==(const FromMalloc&) const = default;
};

template <class T>
using Vector = std::vector<T, FromMalloc<T>>;
template <class T>
using Deque = std::deque<T, FromMalloc<T>>;
template <class K, class V>
using Map = std::map<K, V, std::less<K>, FromMalloc<std::pair<const K, V>>>;
template <class K, class V>
using HashMap =
    std::unordered_map<K, V, std::hash<K>, std::equal_to<K>, FromMalloc<std::pair<const K, V>>>;

template <class T, class... Arguments>
std::shared_ptr<T> make_shared(Arguments&&... arguments) {
  return std::allocate_shared<T>(FromMalloc<T>(), std::forward<Arguments>(arguments)...);
}

}  // namespace pgas::debug::race
