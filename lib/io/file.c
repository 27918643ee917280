#define _GNU_SOURCE /* NOLINT: the C library's name, for syncfs */
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool peri_path_format(peri_path *path, const char *format, ...) {
    char text[PERI_PATH_SIZE + 1]; /* an argument may be the text of `path` */
    PERI_FORMAT_ARGUMENTS(text, format);
    if (strlen(text) == PERI_PATH_SIZE)
        return false;
    memcpy(path->text, text, strlen(text) + 1);
    return true;
}

static peri_status check_length(bool fits, const char *path, peri_error *error) {
    return fits ? PERI_OK
                : PERI_FAIL(error, "%.200s...: the path is too long; choose a shorter one", path);
}

const char *peri_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

peri_status peri_path_join(peri_path *path, const char *folder, const char *name,
                           peri_error *error) {
    const size_t end = strlen(folder);
    const char *slash = end == 0 || folder[end - 1] == '/' ? "" : "/";
    return check_length(peri_path_format(path, "%s%s%s", folder, slash, name), folder, error);
}

peri_status peri_path_draft(peri_path *draft, const char *path, peri_error *error) {
    const int split = (int)(peri_path_name(path) - path);
    return check_length(peri_path_format(draft, "%.*s.%s.tmp", split, path, path + split), path,
                        error);
}

peri_status peri_file_abandon(const char *draft, const char *path, const char *reason,
                              peri_error *error) {
    (void)unlink(draft);
    return PERI_FAIL(error, "%s: cannot write the file: %s", path, reason);
}

/* Closes the file, and keeps the errno of an earlier failure. */
static bool close_after(int descriptor, bool succeeded) {
    const int cause = errno;
    const bool closed = close(descriptor) == 0;
    if (!succeeded)
        errno = cause;
    return succeeded && closed;
}

static bool sync_path(const char *path, int access) {
    const int descriptor = open(path, access | O_CLOEXEC);
    /* EINVAL: the file system has no means to sync. */
    return descriptor >= 0 && close_after(descriptor, fsync(descriptor) == 0 || errno == EINVAL);
}

static _Thread_local bool syncs_are_deferred;

void peri_files_defer_syncs(bool deferred) {
    syncs_are_deferred = deferred;
}

peri_status peri_file_sync(const char *path, peri_error *error) {
    /* EACCES: one may write to a folder that one may not open. */
    if (!sync_path(path, O_RDONLY) && errno != EACCES)
        return PERI_FAIL(error, "%s: cannot write the file: %s", path, strerror(errno));
    return PERI_OK;
}

bool peri_file_system_sync(int descriptor) {
    return syncfs(descriptor) == 0;
}

peri_status peri_file_publish(const char *draft, const char *path, peri_error *error) {
    if (!(syncs_are_deferred || sync_path(draft, O_WRONLY)) || rename(draft, path) != 0)
        return peri_file_abandon(draft, path, strerror(errno), error);
    if (syncs_are_deferred)
        return PERI_OK;
    peri_path folder;
    (void)peri_path_format(&folder, "%.*s.", (int)(peri_path_name(path) - path), path);
    /* EACCES: one may write to a folder that one may not open. */
    if (!sync_path(folder.text, O_RDONLY) && errno != EACCES)
        return PERI_FAIL(error, "%s: cannot sync its folder: %s", path, strerror(errno));
    return PERI_OK;
}

bool peri_write_at(int descriptor, const void *bytes, size_t count, size_t offset) {
    for (size_t done = 0; done < count;) {
        const ssize_t written =
            pwrite(descriptor, (const char *)bytes + done, count - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

ssize_t peri_read_at(int descriptor, void *bytes, size_t count, size_t offset) {
    size_t done = 0;
    for (ssize_t got = -1; done < count && got != 0; done += got > 0 ? (size_t)got : 0) {
        got = pread(descriptor, (char *)bytes + done, count - done, (off_t)(offset + done));
        if (got < 0 && errno != EINTR)
            return -1;
    }
    return (ssize_t)done;
}

peri_status peri_file_stat(const char *path, struct stat *found, peri_error *error) {
    if (stat(path, found) != 0)
        return PERI_REFUSE(error, "%s: cannot open the file: %s", path, strerror(errno));
    if (!S_ISREG(found->st_mode))
        return PERI_REFUSE(error, "%s: this is %s; give the path of an ordinary file", path,
                           S_ISDIR(found->st_mode) ? "a directory" : "a pipe or a device");
    return PERI_OK;
}

bool peri_is_file(const char *path) {
    struct stat found;
    return stat(path, &found) == 0 && S_ISREG(found.st_mode);
}

peri_status peri_draft_write(const char *draft, const char *path, const char *bytes, size_t count,
                             peri_error *error) {
    const int descriptor = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0 || !close_after(descriptor, peri_write_at(descriptor, bytes, count, 0)))
        return peri_file_abandon(draft, path, strerror(errno), error);
    return PERI_OK;
}

peri_status peri_file_write(const char *path, const char *bytes, size_t count, peri_error *error) {
    peri_path draft;
    PERI_TRY(peri_path_draft(&draft, path, error));
    PERI_TRY(peri_draft_write(draft.text, path, bytes, count, error));
    return peri_file_publish(draft.text, path, error);
}

static peri_status create_one_folder(const char *path, peri_error *error) {
    if (mkdir(path, 0777) == 0)
        return PERI_OK;
    const int cause = errno;
    struct stat found;
    if (stat(path, &found) == 0 && S_ISDIR(found.st_mode))
        return PERI_OK;
    return PERI_FAIL(error, "%s: cannot create the folder: %s", path,
                     cause == EEXIST ? "a file has that name" : strerror(cause));
}

peri_status peri_folder_create(const char *path, peri_error *error) {
    if (mkdir(path, 0777) == 0)
        return PERI_OK;
    peri_path parent;
    PERI_TRY(check_length(peri_path_format(&parent, "%s", path), path, error));
    for (size_t i = 0; path[i]; i++)
        if (i > 0 && path[i] == '/') {
            parent.text[i] = '\0';
            PERI_TRY(create_one_folder(parent.text, error));
            parent.text[i] = '/';
        }
    return create_one_folder(path, error);
}

void peri_close_descriptor(int *descriptor) {
    if (*descriptor > 0)
        (void)close(*descriptor);
    *descriptor = 0;
}

peri_status peri_open_lock_file(int *descriptor, const char *folder, const char *name,
                                peri_error *error) {
    peri_path path;
    PERI_TRY(peri_folder_create(folder, error));
    PERI_TRY(peri_path_join(&path, folder, name, error));
    *descriptor = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    return *descriptor < 0 ? PERI_FAIL(error, "cannot write in %s: %s", folder, strerror(errno))
                           : PERI_OK;
}

bool peri_folder_holds(const char *path, const char *file) {
    peri_path name;
    return peri_path_join(&name, path, file, PERI_IGNORED) == PERI_OK &&
           access(name.text, F_OK) == 0;
}

peri_status peri_file_read(const char *path, peri_text *text, peri_error *error) {
    PERI_SCOPED(peri_close_stream) FILE *file = fopen(path, "rb");
    char block[BUFSIZ];
    for (size_t count; file && (count = fread(block, 1, sizeof block, file)) > 0;)
        peri_text_add_bytes(text, block, count);
    if (!file || ferror(file))
        return PERI_FAIL(error, "%s: cannot read the file: %s", path, strerror(errno));
    return peri_text_status(text, error);
}

peri_status peri_file_erase(const char *path, peri_error *error) {
    if (unlink(path) != 0 && errno != ENOENT)
        return PERI_FAIL(error, "cannot replace %s: %s", path, strerror(errno));
    return PERI_OK;
}
