/* Paths, folders and atomic writes. A file is written under a temporary name (its draft), synced
 * and then renamed, so that it is always whole under its final name. */
#pragma once

#include "base/text.h"

#include <sys/stat.h>
#include <sys/types.h>

enum { PERI_PATH_SIZE = 4096 };

typedef struct peri_path {
    char text[PERI_PATH_SIZE];
} peri_path;

peri_status peri_path_join(peri_path *path, const char *folder, const char *name,
                           peri_error *error);

/* What follows the last slash. */
const char *peri_path_name(const char *path);

/* Returns false if the path is too long. */
bool peri_path_format(peri_path *path, const char *format, ...) PERI_PRINTF(2, 3);

/* The temporary name of a file: hidden, beside `path`, and ending in ".tmp". */
peri_status peri_path_draft(peri_path *draft, const char *path, peri_error *error);

/* Syncs the closed draft and renames it to `path`. On failure the draft is removed. */
peri_status peri_file_publish(const char *draft, const char *path, peri_error *error);

/* While this is set, files are published without a sync. They are whole after a kill or a full
 * disk, but may be lost with the machine until the caller syncs them, singly or with their file
 * system. */
void peri_files_defer_syncs(bool deferred);
peri_status peri_file_sync(const char *path, peri_error *error); /* also for a folder */
bool peri_file_system_sync(int descriptor);                      /* false with errno set */

/* Removes the draft, and fails for `reason`. */
peri_status peri_file_abandon(const char *draft, const char *path, const char *reason,
                              peri_error *error);

/* Closes a descriptor, where one up to 0 stands for none. It suits PERI_SCOPED. */
void peri_close_descriptor(int *descriptor);

/* Makes the folder, and opens a file in it that is to hold record locks. */
peri_status peri_open_lock_file(int *descriptor, const char *folder, const char *name,
                                peri_error *error);

/* Writes all the bytes to an open file, or returns false with errno set. */
bool peri_write_at(int descriptor, const void *bytes, size_t count, size_t offset);

/* Returns how many bytes it read, which is less than `count` only at the end of the file, or -1
 * with errno set. */
ssize_t peri_read_at(int descriptor, void *bytes, size_t count, size_t offset);

/* Refuses an input that is missing or is no regular file. */
peri_status peri_file_stat(const char *path, struct stat *found, peri_error *error);
bool peri_is_file(const char *path);

/* The first writes only the draft, and the second publishes it too. */
peri_status peri_draft_write(const char *draft, const char *path, const char *bytes, size_t count,
                             peri_error *error);
peri_status peri_file_write(const char *path, const char *bytes, size_t count, peri_error *error);

/* Makes the folder and any missing parents. */
peri_status peri_folder_create(const char *path, peri_error *error);

bool peri_folder_holds(const char *path, const char *file);

/* Adds the whole file to `text`. */
peri_status peri_file_read(const char *path, peri_text *text, peri_error *error);

/* A file that does not exist is no failure. */
peri_status peri_file_erase(const char *path, peri_error *error);
