/* The record of the files that a run or a sweep starts from. */
#pragma once

#include "io/checksum.h"
#include "io/file.h"
#include "spec/compare.h"
#include "spec/node.h"

typedef struct peri_input_file {
    const char *named; /* as the spec has it */
    const char *path;  /* differs for the members of a set */
    size_t member;
    peri_checksum sum;
} peri_input_file;

/* Starts as {0}. */
typedef struct peri_inputs {
    peri_arena arena;
    size_t count, capacity;
    peri_input_file *files; /* by `named`, then by `member` */
} peri_inputs;

/* Notes a path of the spec. peri_inputs_measure then replaces those with the files that they
 * stand for, each once, and drops the ones that name nothing. `helpers` is as in checksum.h. */
peri_status peri_inputs_name(peri_inputs *inputs, const char *named, peri_error *error);
peri_status peri_inputs_measure(peri_inputs *inputs, peri_comm *helpers, peri_error *error);

/* Copies the record. */
peri_status peri_inputs_add(peri_inputs *inputs, peri_input_file file, peri_error *error);

/* A list in JSON, as the value of a key that is indented by two, and the way back. */
void peri_inputs_write(peri_text *text, const peri_inputs *inputs);
peri_status peri_inputs_read(peri_inputs *inputs, const peri_node *list, peri_error *error);

void peri_inputs_free(peri_inputs *inputs);

/* For --resume, where a file counts by its checksum, wherever it now is. Set the first three
 * members.
 */
typedef struct peri_input_identity {
    const peri_inputs *recorded;
    const char *directory; /* for messages */
    peri_comm *helpers;
    /* The last path of each kind, or NULL. */
    const char *moved, *gone;
} peri_input_identity;

/* It refuses a file whose contents have changed. */
peri_comparer peri_input_identity_arbiter(peri_input_identity *self);

/* Refuses a file of `now` that `recorded` has otherwise under the same path. */
peri_status peri_inputs_require_unchanged(const peri_inputs *now, const peri_inputs *recorded,
                                          const char *directory, peri_error *error);
