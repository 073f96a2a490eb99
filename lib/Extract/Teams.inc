// What stands for OpenMP's runtime while one thread runs a region. TAKES_TURNS
// says whether that may play several members, and IS_INSTRUMENTED whether
// the file is built for a tool that sees only the host.

extern "C" {
int omp_in_parallel() noexcept;
int omp_get_thread_num() noexcept;
int omp_get_num_threads() noexcept;
int __kmpc_global_thread_num(void *place) noexcept;
void __kmpc_serialized_parallel(void *place, int thread) noexcept;
void __kmpc_barrier(void *place, int thread) noexcept;
int __kmpc_single(void *place, int thread) noexcept;
void __kmpc_end_single(void *place, int thread) noexcept;
int __kmpc_master(void *place, int thread) noexcept;
void __kmpc_end_master(void *place, int thread) noexcept;
int __kmpc_masked(void *place, int thread, int filter) noexcept;
void __kmpc_end_masked(void *place, int thread) noexcept;

static int member() { return TAKES_TURNS ? tornado_team_member() : 0; }

int tornado_enter_region(void *place, int *thread) noexcept {
  if (omp_in_parallel() || !tornado_takes_region(IS_INSTRUMENTED))
    return 0;
  __kmpc_serialized_parallel(place, *thread = __kmpc_global_thread_num(place));
  return 1;
}

#define INSTEAD(name, parameters, arguments, alone)                            \
  auto tornado_instead_of_##name parameters noexcept {                         \
    return omp_in_parallel() ? name arguments : alone;                         \
  }
#define INSTEAD_AT(name, alone)                                                \
  INSTEAD(name, (void *place, int thread), (place, thread), alone)

INSTEAD(omp_get_thread_num, (), (), member())
INSTEAD(omp_get_num_threads, (), (), (TAKES_TURNS ? tornado_team_size() : 1))
INSTEAD_AT(__kmpc_barrier, (TAKES_TURNS ? tornado_pass_turn(false) : void()))
INSTEAD_AT(__kmpc_single, int(member() == 0))
INSTEAD_AT(__kmpc_end_single, void())
INSTEAD_AT(__kmpc_master, int(member() == 0))
INSTEAD_AT(__kmpc_end_master, void())
INSTEAD(__kmpc_masked, (void *place, int thread, int filter),
        (place, thread, filter), int(member() == filter))
INSTEAD_AT(__kmpc_end_masked, void())
}
