#include "caf/gfortran/allocation.hpp"

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "caf/gfortran/component_memory.hpp"

namespace pgas::caf::gfortran {
namespace {

enum class Registration : int {
  kStatic,
  kAllocatable,
  kStaticLocks,
  kAllocatableLocks,
  kCritical,
  kStaticEvents,
  kAllocatableEvents,
  kComponentToken,
  kComponentMemory,
  kAssociateName,
};

enum class Deregistration : int { kAll, kMemoryOnly };

struct Allocations {
  std::unordered_map<const void*, std::unique_ptr<Token>> tokens;
  std::unordered_map<const Team*, std::unordered_set<Token*>> by_team;

  bool allocating = false;
  std::vector<Token*> awaiting_bounds;

  // Set if a DEALLOCATE has synchronized before it came to its coarray.
  std::optional<Absences> early_sync;
};

// Never destroyed, as the program's destructors may still free components.
Allocations& allocations() {
  static auto& only = *new Allocations;
  return only;
}

bool is_allocatable(Registration what) noexcept {
  return what == Registration::kAllocatable || what == Registration::kAllocatableLocks ||
         what == Registration::kAllocatableEvents;
}

// For locks and events the compiler gives a count, and never looks into the memory.
size_t bytes_per_unit(Registration what) noexcept {
  switch (what) {
    case Registration::kStatic:
    case Registration::kAllocatable:
      return 1;
    case Registration::kStaticEvents:
    case Registration::kAllocatableEvents:
      return Events::kBytesPerEvent;
    default:
      return Locks::kBytesPerLock;
  }
}

Token* add_token(Coarray coarray, const Descriptor& descriptor) {
  auto token = std::make_unique<Token>(std::move(coarray), descriptor);
  Token* name = token.get();
  allocations().tokens.emplace(name, std::move(token));
  return name;
}

void register_coarray(size_t size, Registration what, Descriptor& descriptor, void** slot) {
  Allocations& all = allocations();
  all.allocating |= is_allocatable(what);
  const size_t unit = bytes_per_unit(what);
  const bool zeroed = unit != 1 || what == Registration::kStatic;
  Token* token =
      add_token(Coarray(image().heaps, image().team(), std::min(size, SIZE_MAX / unit) * unit,
                        zeroed ? Coarray::Fill::kZeros : Coarray::Fill::kAnything),
                descriptor);
  token->is_critical = what == Registration::kCritical;
  if (is_allocatable(what)) {
    token->variable = &descriptor;
    token->slot = slot;
    all.awaiting_bounds.push_back(token);
    all.by_team[&image().team()].insert(token);
  }
  descriptor.data = token->coarray.local();
  *slot = token;
}

Token* register_part(Token& whole, const Descriptor& descriptor) {
  const auto offset = static_cast<const std::byte*>(descriptor.data) - whole.coarray.local();
  if (!whole.coarray.has(static_cast<size_t>(offset), 0)) return &whole;
  Token*& part = whole.parts[{descriptor.data, descriptor.type, descriptor.element_bytes}];
  if (part == nullptr) part = add_token(whole.coarray.part_from(descriptor.data), descriptor);
  return part;
}

void remove_token(Token& token) {
  for (const auto& [key, part] : token.parts) remove_token(*part);
  allocations().tokens.erase(&token);
}

void release(Token& token) {
  Allocations& all = allocations();
  image().locks.forget(token.coarray);
  token.coarray.release();
  std::erase(all.awaiting_bounds, &token);
  all.by_team[&token.coarray.team()].erase(&token);
  remove_token(token);
}

Absences sync_to_deallocate() { return image().sync(image().team(), Collective::kDeallocate); }

void deallocate(Token& token) {
  const std::optional<Absences> early = std::exchange(allocations().early_sync, {});
  if (&token.coarray.team() != &image().team()) {
    throw Error("the coarray was allocated in another team than the current one");
  }
  (early ? *early : sync_to_deallocate()).check();
  release(token);
}

}  // namespace

bool is_allocating() noexcept { return allocations().allocating; }

bool is_allocated(const Token* token) noexcept { return allocations().tokens.contains(token); }

void finish_allocate() {
  Allocations& all = allocations();
  for (Token* token : std::exchange(all.awaiting_bounds, {})) {
    token->saved_bounds.copy_from(*token->variable);
    token->has_saved_bounds = true;
  }
  all.allocating = false;
  // An absent image has been reported already, to the statement's own STAT=.
  image().sync(image().team(), Collective::kSyncAll);
}

void deallocate_coarrays_of(const Team& team) {
  std::unordered_set<Token*>& remaining = allocations().by_team[&team];
  // MOVE_ALLOC may have passed the coarrays among their variables. One that it has taken to another
  // variable stays allocated, as that variable is not known and must not dangle.
  std::unordered_map<const void*, std::pair<Descriptor*, void**>> variable_holding;
  for (const Token* token : remaining) {
    variable_holding[token->variable->data] = {token->variable, token->slot};
  }
  for (Token* token : std::vector(remaining.begin(), remaining.end())) {
    const auto found = variable_holding.find(token->coarray.local());
    if (found == variable_holding.end()) continue;
    const auto [variable, slot] = found->second;
    variable->data = *slot = nullptr;
    release(*token);
  }
}

PGAS_CAF_ENTRY(void, register)
(size_t size, Registration what, void** token, Descriptor* descriptor, int* stat, char* errmsg,
 size_t length) {
  const bool is_static = what < Registration::kComponentToken && !is_allocatable(what);
  execute(is_static ? "PROGRAM" : "ALLOCATE", {stat, errmsg, length}, [&] {
    if (what == Registration::kComponentToken) {
      name_component(token, descriptor);
    } else if (what == Registration::kAssociateName) {
      *token = register_part(*static_cast<Token*>(*token), *descriptor);
    } else if (what == Registration::kComponentMemory ||
               (what == Registration::kAllocatable && is_component(token, *descriptor, size))) {
      descriptor->data = allocate_component(size, token, descriptor);
    } else {
      register_coarray(size, what, *descriptor, token);
    }
  });
}

PGAS_CAF_ENTRY(void, deregister)
(void** token, Deregistration what, int* stat, char* errmsg, size_t length) {
  execute("DEALLOCATE", {stat, errmsg, length}, [&] {
    Allocations& all = allocations();
    // The token of a component may be anything, even a copy of some coarray's.
    const bool is_in_a_coarray = image().heaps.locate(token).has_value();
    if (const auto found = is_in_a_coarray ? all.tokens.end() : all.tokens.find(*token);
        found != all.tokens.end()) {
      deallocate(*found->second);
      *token = nullptr;
    } else {
      // A coarray's components go before it does, while other images may still be using them.
      if (what == Deregistration::kAll && is_in_a_coarray && !all.early_sync) {
        all.early_sync = sync_to_deallocate();
      }
      release_component(token);
    }
  });
}

}  // namespace pgas::caf::gfortran
