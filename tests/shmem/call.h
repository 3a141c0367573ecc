// A library function as a value, so that one template checks it for every row of a type table.
#pragma once

#include <shmem.h>

#include <string_view>

#include "support/scene.h"

namespace pgas::test {

template <class Result, class... Args>
struct Call {
  std::string_view name;
  Result (*plain)(Args...);
  Result (*with_ctx)(shmem_ctx_t, Args...) = nullptr;

  Result operator()(const Scene& scene, Args... args) const {
    return scene.ctx == SHMEM_CTX_INVALID ? plain(args...) : with_ctx(scene.ctx, args...);
  }
  [[nodiscard]] bool nonblocking() const { return name.ends_with("_nbi"); }
};

template <class Result, class... Args, class... WithCtx>
Call(std::string_view, Result (*)(Args...), WithCtx...) -> Call<Result, Args...>;

}  // namespace pgas::test

#define CALL(name) (Call{"shmem_" #name, &shmem_##name})
#define CTX_CALL(name) (Call{"shmem_" #name, &shmem_##name, &shmem_ctx_##name})

// Each runs check<T>(scene, call) for one row of a table, where `scene` is in scope. Those that end
// in _WITH pass one more argument.
#define TYPED(name, T, op, check) check<T>(scene, CALL(name##_##op))
#define TYPED_WITH(name, T, op, check, argument) check<T>(scene, CALL(name##_##op), argument)
#define TYPED_CTX(name, T, op, check) check<T>(scene, CTX_CALL(name##_##op))
#define TYPED_CTX_WITH(name, T, op, check, argument) \
  check<T>(scene, CTX_CALL(name##_##op), argument)
#define SIZED_CTX(bits, T, op, suffix, check) check<T>(scene, CTX_CALL(op##bits##suffix))
