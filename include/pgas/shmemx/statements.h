/* Reports in the terms of another language. Include <shmemx.h>, not this file. */
#ifndef PGAS_SHMEMX_STATEMENTS_H
#define PGAS_SHMEMX_STATEMENTS_H

#include "../../shmem.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup shmemx_set_statement shmemx_set_statement
 * @ingroup extensions
 * @brief Has errors, deadlock reports, profiles and traces use the terms of a runtime's language.
 *
 * A runtime carries out one statement of its language with several calls of this library. While a
 * thread has a statement set, reports show its calls under the statement's name and at the
 * statement's line, and a profile counts them as one call. The calls of message handlers keep their
 * own names.
 *
 * These calls may be made at any time, even before shmem_init(). The texts must last as long as the
 * process. `oshrun`, profiles and traces go on numbering the PEs from 0.
 *
 * @param statement_or_null The statement that the calling thread begins, or null if it has ended
 *   one. The structure must stay valid until then, and the caller may change what it awaits.
 * @param one,many The language's word for a PE, and the plural of that word.
 * @param first The number by which the language calls PE 0.
 * @param text What shmemx_report() prints on standard error. The message starts with the PE and the
 *   statement, and ends with the caller's line if the statement has one or a debugging mode is on.
 *
 * @errors The job ends with a message if a text is null.
 *
 * @sample
 * @code{.c}
 * const shmemx_statement statement = {
 *     .name = "upc_barrier", .caller = __builtin_return_address(0)};
 * shmemx_name_pes("thread", "threads", 0);
 * shmemx_set_statement(&statement);
 * shmem_barrier_all();
 * shmemx_set_statement(NULL);
 * @endcode
 *
 * @see shmemx_debug_modes(), shmem_global_exit()
 * @{
 */
/** What a thread is doing, in the terms of the program's language. */
typedef struct {
  /** The name of the statement, such as "SYNC ALL". */
  const char* name;
  /** The address in the program to which the runtime will return, or null if it is not known. */
  const void* caller;
  /** What follows "waits for" in a deadlock report, or null to let the library describe the wait.
   */
  const char* awaited;
  /** The PE that the report names after `awaited`, or -1 for none. */
  int awaited_pe;
  /**
   * Nonzero if the PE has finished its work, and waits for the others to finish theirs. The library
   * then looks for a deadlock, as it does once a PE waits in shmem_finalize().
   */
  int is_last;
} shmemx_statement;
/** Sets the statement of the calling thread. */
PGAS_API void shmemx_set_statement(const shmemx_statement* statement_or_null);
/** Sets how this process names a PE at the start of a message, and in a deadlock report. */
PGAS_API void shmemx_name_pes(const char* one, const char* many, int first);
/** Prints a message of the runtime's own, in the form of the library's. */
PGAS_API void shmemx_report(const char* text);
/** @} */

/**
 * @defgroup shmemx_debug_modes shmemx_debug_modes
 * @ingroup extensions
 * @brief Tells which debugging modes are on.
 *
 * The modes see only calls of the library. So while any is on, a runtime should use puts and gets
 * where it would otherwise load and store through shmemx_segment_base().
 *
 * @return The flags of the modes that are on, joined by `|`, or 0 if none is.
 *
 * @errors The job ends with a message if the library is not initialized.
 *
 * @see shmemx_set_statement(), shmemx_segment_base()
 * @{
 */
/** The debugging modes. Later releases may add more. */
enum {
  /** `oshrun --check` */
  SHMEMX_MODE_CHECK = 1,
  /** `oshrun --shuffle` */
  SHMEMX_MODE_SHUFFLE = 2,
  /** `oshrun --profile` */
  SHMEMX_MODE_PROFILE = 4,
  /** `oshrun --trace` */
  SHMEMX_MODE_TRACE = 8,
  /** `oshrun --race` */
  SHMEMX_MODE_RACE = 16
};
/** Returns the modes that are on. */
PGAS_API unsigned shmemx_debug_modes(void);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
