// static_owner global_exit|fork: a static object's destructor runs with no other PE to meet.
#include <shmem.h>
#include <sys/wait.h>

#include <cstdlib>
#include <string_view>

#include "require.h"

namespace {

class Owner {
 public:
  Owner() {
    shmem_init();
    block_ = shmem_malloc(8);
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), nullptr, 0, &team_);
    REQUIRE(shmem_team_create_ctx(team_, 0, &context_) == 0);
  }
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  ~Owner() {
    shmem_ctx_destroy(context_);
    shmem_team_destroy(team_);
    shmem_free(block_);
    shmem_finalize();
    puts("released");
  }

 private:
  void* block_ = nullptr;
  shmem_team_t team_ = SHMEM_TEAM_INVALID;
  shmem_ctx_t context_ = SHMEM_CTX_INVALID;
};

}  // namespace

int main(int argc, char** argv) {
  REQUIRE(argc == 2);
  std::atexit([] { puts("goodbye"); });  // Registered first, so it runs last.
  static const Owner owner;
  if (std::string_view(argv[1]) == "global_exit") shmem_global_exit(0);
  const pid_t child = fork();
  int status = 0;
  REQUIRE(child == 0 || (waitpid(child, &status, 0) == child && status == 0));
  return 0;
}
