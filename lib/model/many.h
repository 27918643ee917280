/* What large sets of particles need of their columns, so that no thread has to visit every row. */
#pragma once

#include "base/rows.h"
#include "model/particles.h"

/* The end of the rows from `first` on that are in one group. A group is mostly one such run. */
size_t peri_run_end(const peri_columns *columns, size_t first);

enum { PERI_ALL_COLUMNS = PERI_MOST_COLUMNS + 3 };

/* As peri_columns_list, but with the accelerations. */
size_t peri_columns_list_all(const peri_columns *columns, peri_column list[PERI_ALL_COLUMNS]);

/* Has each thread write first to its range of new columns, whoever fills them later. */
void peri_columns_place(const peri_columns *columns);

/* For new columns with room for more rows than the `count` that they are likely to get. */
void peri_columns_expect(const peri_columns *columns, size_t count);

/* The largest distance of a vector from `centre`. */
double peri_farthest(double *const column[3], size_t count, peri_vec3 centre);
