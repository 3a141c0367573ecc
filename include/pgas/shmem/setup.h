/* Starting and ending a job, and queries about it. Include <shmem.h>, not this file. */

/**
 * @defgroup shmem_init shmem_init
 * @ingroup setup
 * @brief Starts the library on this PE.
 *
 * Every PE must call shmem_init() or shmem_init_thread() before it makes any other call, unless
 * that call's entry says otherwise. The first call is collective: it joins the PEs into one job.
 *
 * Calls nest, so a library may make its own: the job stays open until each call has been matched by
 * a shmem_finalize(). After that, the program may initialize again. A nested call can raise the
 * thread level, but never lowers it.
 *
 * @param requested The thread level that the program needs: SHMEM_THREAD_SINGLE,
 *   SHMEM_THREAD_FUNNELED, SHMEM_THREAD_SERIALIZED or SHMEM_THREAD_MULTIPLE. pgas always grants it.
 *   The last one adds locks to some calls.
 * @param provided Receives the level that is now in force. It may be null.
 *
 * @return shmem_init_thread() returns 0. An error ends the job instead.
 *
 * @errors The job ends with a message if `requested` is not a thread level, if a setting in the
 * environment has a bad value, or if the PEs cannot reach each other.
 *
 * @sample
 * @code{.c}
 * #include <shmem.h>
 * #include <stdio.h>
 *
 * int main(void) {
 *   shmem_init();
 *   printf("I am PE %d of %d\n", shmem_my_pe(), shmem_n_pes());
 *   shmem_finalize();
 * }
 * @endcode
 *
 * @see shmem_finalize(), shmem_my_pe(), shmem_query_thread()
 * @{
 */
/** Starts the library at the level SHMEM_THREAD_SERIALIZED. */
PGAS_API void PGAS_NAME(shmem_init)(void);
/** Starts the library at a given thread level. */
PGAS_API int PGAS_NAME(shmem_init_thread)(int requested, int* provided);
/** @} */

/**
 * @defgroup shmem_finalize shmem_finalize
 * @ingroup setup
 * @brief Ends this PE's use of the library.
 *
 * The call is collective over all PEs. The one that matches the first shmem_init() frees the
 * symmetric heap, the teams and the contexts, and closes the open channels. An inner call of a
 * nested pair only acts as shmem_barrier_all(). The process goes on running afterwards.
 *
 * A PE that exits with status 0 finalizes by itself. A spare call after the last one does nothing.
 *
 * @completion The outermost call completes every put, atomic and active message, on all contexts,
 * and waits for all PEs. Until they have all arrived, they can still read and write this PE's
 * memory.
 *
 * @errors The job ends with a message if the library was never initialized, or if another PE waits
 * for this one in a collective or for a lock that it holds.
 *
 * @see shmem_init(), shmem_global_exit()
 * @{
 */
/** Matches one call of shmem_init() or shmem_init_thread(). */
PGAS_API void PGAS_NAME(shmem_finalize)(void);
/** @} */

/**
 * @defgroup shmem_global_exit shmem_global_exit
 * @ingroup setup
 * @brief Ends the whole job from one PE.
 *
 * Any one PE may make this call, whatever the others are doing. Every PE then leaves as if it had
 * called `exit`: it flushes its standard streams, and runs its exit handlers and static destructors
 * for up to 5 seconds. The call does not return.
 *
 * @param status The exit status of the job. If several PEs make the call, the job gets the status
 *   of one of them.
 *
 * @completion Transfers and messages that are in flight may be lost.
 *
 * @see shmem_finalize()
 * @{
 */
/** Makes every PE exit. */
PGAS_API __attribute__((__noreturn__)) void PGAS_NAME(shmem_global_exit)(int status);
/** @} */

/**
 * @defgroup shmem_my_pe shmem_my_pe
 * @ingroup setup
 * @brief Tells which PE this is, and how many there are.
 *
 * The PEs of a job are numbered from 0, and the numbers never change. These calls do not
 * communicate. They still answer after shmem_finalize().
 *
 * @param pe Any number.
 *
 * @return shmem_pe_accessible() returns 1 if `pe` is in the job and runs the same executable as the
 * caller, and otherwise 0. A PE that runs another executable shares the symmetric heap, but no
 * global variables.
 *
 * @errors The job ends with a message if the library was never initialized.
 *
 * @see shmem_team_my_pe(), shmem_addr_accessible()
 * @{
 */
/** Returns the caller's number. */
PGAS_API int PGAS_NAME(shmem_my_pe)(void);
/** Returns the number of PEs in the job. */
PGAS_API int PGAS_NAME(shmem_n_pes)(void);
/** Tells whether all symmetric memory of a PE can be reached. */
PGAS_API int PGAS_NAME(shmem_pe_accessible)(int pe);
/** @} */

/**
 * @defgroup shmem_query_initialized shmem_query_initialized
 * @ingroup setup
 * @brief Tells whether the library is running, and at which thread level.
 *
 * Any thread may make these calls at any time, even before shmem_init() or after shmem_finalize().
 *
 * @param initialized Receives 1 between the first shmem_init() and the shmem_finalize() that
 *   matches it, and otherwise 0.
 * @param provided Receives the thread level, such as SHMEM_THREAD_SERIALIZED.
 *
 * @errors The job ends with a message if the pointer is null.
 *
 * @see shmem_init_thread()
 * @{
 */
/** Tells whether the library is initialized. */
PGAS_API void PGAS_NAME(shmem_query_initialized)(int* initialized);
/** Tells the thread level. */
PGAS_API void PGAS_NAME(shmem_query_thread)(int* provided);
/** @} */

/**
 * @defgroup shmem_info_get_version shmem_info_get_version
 * @ingroup setup
 * @brief Tells the version of the standard and the name of the library.
 *
 * These calls work at any time, even before shmem_init(). The macros SHMEM_MAJOR_VERSION,
 * SHMEM_MINOR_VERSION and SHMEM_VENDOR_STRING give the same answers at compile time. The command
 * `oshinfo --version` prints the release of pgas itself.
 *
 * @param major Receives 1.
 * @param minor Receives 6.
 * @param name Receives the string "pgas". Give it room for SHMEM_MAX_NAME_LEN characters.
 *
 * @errors The job ends with a message if a pointer is null.
 *
 * @see shmem_query_initialized()
 * @{
 */
/** Tells which version of OpenSHMEM this library implements. */
PGAS_API void PGAS_NAME(shmem_info_get_version)(int* major, int* minor);
/** Tells the name of this library. */
PGAS_API void PGAS_NAME(shmem_info_get_name)(char* name);
/** @} */

/**
 * @defgroup shmem_pcontrol shmem_pcontrol
 * @ingroup setup
 * @brief Passes a hint to a profiling tool.
 *
 * Under `oshrun --profile` or `--trace`, it pauses or resumes the recording of the calling PE, in
 * all its threads. Recording is on after shmem_init(). Otherwise the library does nothing in this
 * call, which a tool may replace.
 *
 * A tool can replace any standard function by defining one of the same name. It reaches the
 * library's function through a twin whose name starts with an extra `p`, such as
 * `pshmem_barrier_all`. `<pshmem.h>` declares the twins. The library never calls its own public
 * functions, so a tool sees only the program's calls. Generic names, extensions and message calls
 * have no twins, and a tool does not see calls that `PGAS_INLINE` has inlined.
 *
 * @param level 0 or less turns profiling off, and 1 or more turns it on. Level 2 also asks a tool
 *   to write out its data. A tool defines what higher levels add, and any further arguments.
 *
 * @sample
 * @code{.c}
 * #include <assert.h>
 * #include <pshmem.h>
 *
 * static int barriers;
 *
 * void shmem_barrier_all(void) {
 *   barriers++;
 *   pshmem_barrier_all();
 * }
 *
 * int main(void) {
 *   shmem_init();
 *   shmem_barrier_all();
 *   assert(barriers == 1);
 *   shmem_finalize();
 * }
 * @endcode
 *
 * @see shmem_init()
 * @{
 */
/** Turns profiling off or on. */
PGAS_API void PGAS_NAME(shmem_pcontrol)(int level, ...);
/** @} */
