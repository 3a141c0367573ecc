/* Heat spreads over a square plate whose edges are held at zero.
 *
 * Each PE owns a band of rows. It sends the band's first and last rows to its neighbours with
 * put-with-signal, and works on the rest while they travel. No step needs a barrier.
 *
 *   oshcc -O3 heat.c -o heat -lm && oshrun ./heat [SIZE [STEPS]] */
#include <math.h>
#include <shmem.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "common.h"

#define PI 3.14159265358979323846
#define DIFFUSION 0.2 /* Stable up to 0.25. */
#define TOLERANCE 1e-10

/* A grid holds the band in rows 1 to `rows` and columns 1 to `size`. Around it lie the plate's
 * edges and the halos: copies of the neighbours' nearest rows. */
typedef struct {
  long size;
  long rows_before;
  long rows;
} Band;

/* Signals: the last step whose halo has arrived from each side. */
static uint64_t step_from_above, step_from_below;

static Band band_of(int pe, long size) {
  const long begin = size * pe / shmem_n_pes();
  const long end = size * (pe + 1) / shmem_n_pes();
  return (Band){.size = size, .rows_before = begin, .rows = end - begin};
}

static double* row_of(double* grid, Band band, long row) { return grid + row * (band.size + 2); }

/* A sine wave keeps its shape under the stencil, and fades by a known factor at each step. */
static double wave(long size, int across, int down, long x, long y, long steps) {
  const double angle = PI / (double)(size + 1);
  const double fade = 1 - 2 * DIFFUSION * (2 - cos(across * angle) - cos(down * angle));
  return pow(fade, (double)steps) * sin(across * angle * (double)x) * sin(down * angle * (double)y);
}

static double exact_temperature(Band band, long row, long column, long steps) {
  const long y = band.rows_before + row;
  return wave(band.size, 1, 1, column, y, steps) + 0.5 * wave(band.size, 3, 4, column, y, steps);
}

static void set_initial_temperatures(double* grid, Band band) {
  for (long row = 0; row <= band.rows + 1; row++) {
    for (long column = 1; column <= band.size; column++) {
      row_of(grid, band, row)[column] = exact_temperature(band, row, column, 0);
    }
  }
}

static void update_row(double* next, double* current, Band band, long row) {
  const double* above = row_of(current, band, row - 1);
  const double* here = row_of(current, band, row);
  const double* below = row_of(current, band, row + 1);
  double* restrict updated = row_of(next, band, row);
  for (long x = 1; x <= band.size; x++) {
    const double around = above[x] + below[x] + here[x - 1] + here[x + 1];
    updated[x] = here[x] + DIFFUSION * (around - 4 * here[x]);
  }
}

/* A neighbour may overwrite a halo of `current` as soon as it has this step's signal, so the rows
 * that read the halos are updated before the signals go. */
static void advance(double* next, double* current, Band band, uint64_t step) {
  const int me = shmem_my_pe();
  const bool has_above = me > 0;
  const bool has_below = me < shmem_n_pes() - 1;
  const size_t width = band.size + 2;

  update_row(next, current, band, 1);
  update_row(next, current, band, band.rows);
  shmem_fence(); /* Or this step's signal could overtake the last one's. */
  if (has_above) {
    const long halo = band_of(me - 1, band.size).rows + 1;
    shmem_put_signal(row_of(next, band, halo), row_of(next, band, 1), width, &step_from_below, step,
                     SHMEM_SIGNAL_SET, me - 1);
  }
  if (has_below) {
    shmem_put_signal(row_of(next, band, 0), row_of(next, band, band.rows), width, &step_from_above,
                     step, SHMEM_SIGNAL_SET, me + 1);
  }

  for (long row = 2; row < band.rows; row++) update_row(next, current, band, row);

  if (has_above) shmem_signal_wait_until(&step_from_above, SHMEM_CMP_GE, step);
  if (has_below) shmem_signal_wait_until(&step_from_below, SHMEM_CMP_GE, step);
}

static double largest_error(double* grid, Band band, long steps) {
  static double mine, largest;
  for (long row = 1; row <= band.rows; row++) {
    for (long column = 1; column <= band.size; column++) {
      const double error =
          row_of(grid, band, row)[column] - exact_temperature(band, row, column, steps);
      mine = isnan(error) ? INFINITY : fmax(mine, fabs(error));
    }
  }
  shmem_max_reduce(SHMEM_TEAM_WORLD, &largest, &mine, 1);
  return largest;
}

static int pes_in_shared_memory(const double* grid) {
  int count = 0;
  for (int pe = 0; pe < shmem_n_pes(); pe++) count += shmem_ptr(grid, pe) != NULL;
  return count;
}

int main(int argc, char** argv) {
  shmem_init();
  const int npes = shmem_n_pes();
  if (argc > 3) stop("usage: %s [SIZE [STEPS]]", argv[0]);
  const long size = argc > 1 ? parse_argument("SIZE", argv[1], 1, 1000000) : 1024;
  const long steps = argc > 2 ? parse_argument("STEPS", argv[2], 1, 1000000000) : 2000;
  if (size < npes) stop("SIZE is %ld, but each of the %d PEs needs a row", size, npes);

  /* Symmetric blocks have one size on all PEs, so all make room for the tallest band. */
  const Band band = band_of(shmem_my_pe(), size);
  const size_t cells = ((size + npes - 1) / npes + 2) * (size + 2);
  double* grids[2] = {symmetric_zeros(cells, sizeof(double)),
                      symmetric_zeros(cells, sizeof(double))};
  set_initial_temperatures(grids[0], band);

  shmem_barrier_all();
  const double start = seconds_now();
  for (long step = 1; step <= steps; step++) {
    advance(grids[step % 2], grids[(step - 1) % 2], band, step);
  }
  shmem_barrier_all();
  const double seconds = seconds_now() - start;

  const double error = largest_error(grids[steps % 2], band, steps);
  const bool correct = error < TOLERANCE;
  if (shmem_my_pe() == 0) {
    const int mapped = pes_in_shared_memory(grids[0]);
    printf("heat:   %ld x %ld cells, %ld steps, %d PEs\n", size, size, steps, npes);
    printf("path:   %s (shmem_ptr reaches %d of %d PEs)\n",
           mapped == npes ? "shared memory" : "network", mapped, npes);
    printf("speed:  %.0f million cell updates a second (%.3f s)\n",
           (double)(size * size) * (double)steps / seconds / 1e6, seconds);
    printf("result: %s (largest difference from the exact solution: %.1e)\n",
           correct ? "correct" : "WRONG", error);
  }

  shmem_free(grids[1]);
  shmem_free(grids[0]);
  shmem_finalize();
  return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
