#include "sweep/layout.h"

#include "io/results.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define JOURNAL_FOLDER "journals"
#define CASE_FOLDER "cases"

enum { FEWEST_DIGITS = 4 };

/* Each # of the pattern stands for a number. */
static bool fits(const char *name, const char *pattern) {
    for (; *pattern; pattern++) {
        const size_t length = *pattern == '#' ? strspn(name, "0123456789") : *name == *pattern;
        if (length == 0)
            return false;
        name += length;
    }
    return !*name;
}

static peri_status visit_listing(DIR *listing, const char *folder, const char *pattern,
                                 peri_visit *visit, void *context, peri_error *error) {
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (!fits(entry->d_name, pattern))
            continue;
        peri_path path;
        PERI_TRY(peri_path_join(&path, folder, entry->d_name, error));
        PERI_TRY(visit(path.text, context, error));
    }
    return PERI_OK;
}

static peri_status visit_folder(const char *directory, const char *name, const char *pattern,
                                peri_visit *visit, void *context, peri_error *error) {
    peri_path folder;
    PERI_TRY(peri_path_join(&folder, directory, name, error));
    DIR *listing = opendir(folder.text);
    if (!listing)
        return errno == ENOENT ? PERI_OK
                               : PERI_REFUSE(error, "%s: %s; choose another directory with -o",
                                             folder.text, strerror(errno));
    const peri_status status = visit_listing(listing, folder.text, pattern, visit, context, error);
    (void)closedir(listing);
    return status;
}

peri_status peri_layout_journal(peri_path *path, const char *directory, peri_shard shard,
                                peri_error *error) {
    char name[64];
    (void)snprintf(name, sizeof name, "%zu-of-%zu.journal", shard.index, shard.count);
    PERI_TRY(peri_path_join(path, directory, JOURNAL_FOLDER, error));
    PERI_TRY(peri_folder_create(path->text, error));
    return peri_path_join(path, path->text, name, error);
}

peri_status peri_layout_each_journal(const char *directory, peri_visit *visit, void *context,
                                     peri_error *error) {
    return visit_folder(directory, JOURNAL_FOLDER, "#-of-#.journal", visit, context, error);
}

/* Names are equally long, so that they sort in case order. */
peri_status peri_layout_case(peri_path *path, const char *directory, size_t index, size_t count,
                             peri_error *error) {
    char name[64];
    const int digits = snprintf(name, sizeof name, "%0*zu", FEWEST_DIGITS, count - 1);
    (void)snprintf(name, sizeof name, CASE_FOLDER "/%0*zu", digits, index);
    return peri_path_join(path, directory, name, error);
}

bool peri_layout_owns(const char *directory, const char *file) {
    peri_path cases;
    peri_error ignored;
    char *folder = peri_path_join(&cases, directory, CASE_FOLDER, &ignored) == PERI_OK
                       ? realpath(cases.text, NULL)
                       : NULL;
    char *path = realpath(file, NULL);
    const size_t length = folder ? strlen(folder) : 0;
    char *end = folder && path && strncmp(path, folder, length) == 0 && path[length] == '/'
                    ? strchr(path + length + 1, '/')
                    : NULL;
    if (end)
        *end = '\0';
    const bool owned = end && fits(path + length + 1, "#") && peri_directory_owns(path, file);
    free(folder);
    free(path);
    return owned;
}

static peri_status object(const char *path, void *context, peri_error *error) {
    (void)context;
    return PERI_FAIL(error, "found %s", path);
}

static peri_status object_to_run(const char *path, void *context, peri_error *error) {
    return peri_directory_was_claimed(path) ? object(path, context, error) : PERI_OK;
}

bool peri_layout_has_results(const char *directory) {
    peri_error found;
    return peri_folder_holds(directory, PERI_RESULTS_CSV) ||
           peri_folder_holds(directory, PERI_RESULTS_HDF5) ||
           peri_layout_each_journal(directory, object, NULL, &found) == PERI_FAILED ||
           visit_folder(directory, CASE_FOLDER, "#", object_to_run, NULL, &found) == PERI_FAILED;
}

static peri_status erase_file(const char *path, void *context, peri_error *error) {
    (void)context;
    return peri_file_erase(path, error);
}

static peri_status erase_run(const char *path, void *context, peri_error *error) {
    (void)context;
    return peri_directory_was_claimed(path) ? peri_directory_remove(path, error) : PERI_OK;
}

/* In this order, nothing that is left after a kill claims what has gone. */
peri_status peri_layout_clear(const char *directory, peri_error *error) {
    peri_path cases;
    PERI_TRY(peri_path_join(&cases, directory, CASE_FOLDER, error));
    PERI_TRY(visit_folder(directory, ".", PERI_RESULTS_CSV, erase_file, NULL, error));
    PERI_TRY(visit_folder(directory, ".", PERI_RESULTS_HDF5, erase_file, NULL, error));
    PERI_TRY(peri_layout_each_journal(directory, erase_file, NULL, error));
    PERI_TRY(visit_folder(directory, CASE_FOLDER, "#", erase_run, NULL, error));
    (void)rmdir(cases.text);
    return PERI_OK;
}
