/* Reads particles from users' files. A file is inspected first and then read straight into the
 * scene's columns, so that it is never held twice. */
#pragma once

#include "io/input/common/format.h"

/* `path`, or where that is the stem of a set of files, the name of one of them in `found`. */
const char *peri_input_locate(const char *path, peri_path *found);

/* Visits the files that a path in a spec stands for, each with its place among them. Those that
 * are missing are passed over. */
typedef peri_status peri_file_visitor(void *context, const char *path, size_t index,
                                      peri_error *error);
peri_status peri_input_files(const char *named, peri_file_visitor *visit, void *context,
                             peri_error *error);

/* The gravitational constant that a file states, in the run's units. NaN without one, and for a
 * file with a fault. */
double peri_input_G(const peri_input_request *request);

/* Faults of the file are PERI_BAD_INPUT, and name the file and the place in it. The caller frees
 * the catalog of `info`, also after a failure. Collective over the request's `comm`. */
peri_status peri_input_inspect(const peri_input_request *given, peri_input_info *info,
                               peri_error *error);

/* Fills `into`, by role and no larger than the inspection found, in the file's order and the run's
 * units: x, v and mass, and id, radius, spin, turn, shape and group (both index the catalog of
 * `info`) where the file has them. All values are finite, and no mass or radius is negative. Ids
 * may repeat. The columns of properties are not checked, and have NaN for a blank. */
peri_status peri_input_read(const peri_input_request *request, const peri_input_info *info,
                            const peri_columns into[2], peri_error *error);
