// The SYNC statements, locks, events and the atomic subroutines.
#include "caf/gfortran/allocation.hpp"
#include "caf/gfortran/dialect.hpp"
#include "caf/gfortran/token.hpp"

namespace pgas::caf::gfortran {
namespace {

Status sync_status(int* stat, char* errmsg, size_t length) noexcept {
  const bool indirect = errmsg != nullptr && kDialect.passes_errmsg_indirectly;
  return {stat, indirect ? *reinterpret_cast<char**>(errmsg) : errmsg, length};
}

// A CRITICAL construct admits one image of the whole job, whatever the current team.
Locks::Lock lock_of(const Token& token, size_t index, int image_index, bool has_stat) {
  return {&token.coarray, index,
          token.is_critical ? 0 : select_pe_or_own(token, image_index, has_stat)};
}

Atom atom_of(const Token& token, size_t offset, int image_index, const int* stat) {
  return {image().heaps, image().ordering, token.coarray, offset,
          select_pe_or_own(token, image_index, stat != nullptr)};
}

}  // namespace

PGAS_CAF_ENTRY(void, sync_all)(int* stat, char* errmsg, size_t length) {
  if (is_allocating()) return execute("ALLOCATE", {stat}, finish_allocate);
  execute("SYNC ALL", sync_status(stat, errmsg, length),
          [] { image().sync(image().team(), Collective::kSyncAll).check(); });
}

// A count of -1 stands for `*`.
PGAS_CAF_ENTRY(void, sync_images)
(int count, const int* images, int* stat, char* errmsg, size_t length) {
  execute("SYNC IMAGES", sync_status(stat, errmsg, length), [&] {
    if (count < 0) return image().pair_syncs.sync_with_all(image().team());
    image().pair_syncs.sync(image().team(), {images, static_cast<size_t>(count)});
  });
}

PGAS_CAF_ENTRY(void, sync_memory)(int* stat, char* errmsg, size_t length) {
  execute("SYNC MEMORY", sync_status(stat, errmsg, length), [] { image().sync_memory(); });
}

PGAS_CAF_ENTRY(void, lock)
(const Token* token, size_t index, int image_index, int* acquired, int* stat, char* errmsg,
 size_t length) {
  execute(token->is_critical ? "CRITICAL" : "LOCK", {stat, errmsg, length}, [&] {
    if (acquired != nullptr) *acquired = 0;
    const Locks::Result result = image().locks.lock(
        lock_of(*token, index, image_index, stat != nullptr), /*wait=*/acquired == nullptr);
    if (acquired != nullptr) *acquired = result != Locks::Result::kBusy ? 1 : 0;
    if (result != Locks::Result::kAcquiredFromFailedImage) return;
    if (!token->is_critical) {
      throw Error(Condition::kUnlockedFailedImage, "the image that held the lock has failed");
    }
    if (stat != nullptr)
      throw Error(Condition::kFailedImage, "an image has failed in the construct");
  });
}

PGAS_CAF_ENTRY(void, unlock)
(const Token* token, size_t index, int image_index, int* stat, char* errmsg, size_t length) {
  // END CRITICAL may pass the variable of CRITICAL's STAT=, which must keep its value.
  if (token->is_critical) stat = nullptr;
  execute(token->is_critical ? "END CRITICAL" : "UNLOCK", {stat, errmsg, length}, [&] {
    const Locks::Lock lock = lock_of(*token, index, image_index, /*has_stat=*/false);
    image().locks.unlock(lock);
    if (stat != nullptr) select_pe_or_own(*token, image_index, /*has_stat=*/true);
  });
}

PGAS_CAF_ENTRY(void, event_post)
(const Token* token, size_t index, int image_index, int* stat, char* errmsg, size_t length) {
  execute("EVENT POST", {stat, errmsg, length}, [&] {
    const int pe = select_pe_or_own(*token, image_index, /*has_stat=*/false);
    if (stat != nullptr) require_active(image().states.of(pe), image_index);
    image().events.post(token->coarray, index, pe);
  });
}

PGAS_CAF_ENTRY(void, event_wait)
(const Token* token, size_t index, int until_count, int* stat, char* errmsg, size_t length) {
  execute("EVENT WAIT", {stat, errmsg, length},
          [&] { image().events.wait(token->coarray, index, until_count); });
}

PGAS_CAF_ENTRY(void, event_query)
(const Token* token, size_t index, int /*image_index*/, int* count, int* stat) {
  execute("EVENT_QUERY", {stat}, [&] {
    *count = -1;
    *count = static_cast<int>(std::min<uint64_t>(Events::count(token->coarray, index), INT32_MAX));
  });
}

// The compiler has converted all values to ATOMIC_INT_KIND or ATOMIC_LOGICAL_KIND, which are 4.

PGAS_CAF_ENTRY(void, atomic_define)
(const Token* token, size_t offset, int image_index, const int32_t* value, int* stat) {
  execute("ATOMIC_DEFINE", {stat},
          [&] { atom_of(*token, offset, image_index, stat).define(*value); });
}

PGAS_CAF_ENTRY(void, atomic_ref)
(const Token* token, size_t offset, int image_index, int32_t* value, int* stat) {
  execute("ATOMIC_REF", {stat}, [&] { *value = atom_of(*token, offset, image_index, stat).ref(); });
}

PGAS_CAF_ENTRY(void, atomic_cas)
(const Token* token, size_t offset, int image_index, int32_t* old, const int32_t* expected,
 const int32_t* value, int* stat) {
  execute("ATOMIC_CAS", {stat}, [&] {
    *old = atom_of(*token, offset, image_index, stat).compare_and_swap(*expected, *value);
  });
}

// The operations count from 1, in the order of Atom::Update.
PGAS_CAF_ENTRY(void, atomic_op)
(int operation, const Token* token, size_t offset, int image_index, const int32_t* value,
 int32_t* old, int* stat) {
  constexpr std::array kNames{
      std::array{"ATOMIC_ADD", "ATOMIC_FETCH_ADD"}, std::array{"ATOMIC_AND", "ATOMIC_FETCH_AND"},
      std::array{"ATOMIC_OR", "ATOMIC_FETCH_OR"}, std::array{"ATOMIC_XOR", "ATOMIC_FETCH_XOR"}};
  const auto how = static_cast<Atom::Update>(operation - 1);
  execute(kNames[static_cast<size_t>(how)][old != nullptr ? 1 : 0], {stat}, [&] {
    Atom atom = atom_of(*token, offset, image_index, stat);
    if (old == nullptr) return atom.update(how, *value);
    *old = atom.fetch_and_update(how, *value);
  });
}

}  // namespace pgas::caf::gfortran
