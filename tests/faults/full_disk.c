/* Preloaded into `blindpick run` and all that it starts. It fails, on order, the calls that write
 * to the folder that FAULT_FOLDER names. As on a full disk, a write that lengthens its
 * file is torn; under FAULT_FOLDER_WRITE one that does not still succeeds. */
#include "tests/faults/orders.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static bool fails_at(const char *path, bool needs_room) {
    const char *const folder = getenv("FAULT_FOLDER");
    if (folder == NULL || strncmp(path, folder, strlen(folder)) != 0) {
        return false;
    }
    const char *const name = path + strlen(folder);
    const bool is_daemons = strstr(name, ".db") != NULL || strstr(name, ".log") != NULL;
    const bool has_failed =
        (!is_daemons && fails(FAULT_RUN_WRITE)) || (needs_room && fails(FAULT_FOLDER_WRITE));
    errno = has_failed ? ENOSPC : errno;
    return has_failed;
}

static bool fails_in(int file, bool needs_room) {
    char link[32];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return readlink(link, path, sizeof path - 1) > 0 && fails_at(path, needs_room);
}

/* Declares what takes the place of the C library's function of that name. */
#define STAND_IN(type, name, parameters)                                                           \
    type disk_##name parameters __asm__(#name);                                                    \
    type disk_##name parameters

STAND_IN(ssize_t, pwrite64, (int file, const void *bytes, size_t size, off_t offset)) {
    struct stat status;
    const bool lengthens = fstat(file, &status) == 0 && offset + (off_t)size > status.st_size;
    if (!fails_in(file, lengthens)) {
        return syscall(SYS_pwrite64, file, bytes, size, offset);
    }
    return lengthens && size > 1 ? syscall(SYS_pwrite64, file, bytes, size / 2, offset) : -1;
}

STAND_IN(ssize_t, pwrite, (int file, const void *bytes, size_t size, off_t offset)) {
    return disk_pwrite64(file, bytes, size, offset);
}

STAND_IN(size_t, fwrite, (const void *items, size_t size, size_t count, FILE *stream)) {
    size_t (*real)(const void *, size_t, size_t, FILE *) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "fwrite");
    return real(items, size, fails_in(fileno(stream), true) ? count / 2 : count, stream);
}

STAND_IN(int, fsync, (int file)) {
    return fails_in(file, false) ? -1 : (int)syscall(SYS_fsync, file);
}

STAND_IN(int, fdatasync, (int file)) {
    return fails_in(file, false) ? -1 : (int)syscall(SYS_fdatasync, file);
}

STAND_IN(int, ftruncate, (int file, off_t size)) {
    return fails_in(file, false) ? -1 : (int)syscall(SYS_ftruncate, file, size);
}

STAND_IN(int, rename, (const char *from, const char *to)) {
    char path[PATH_MAX];
    return realpath(from, path) != NULL && fails_at(path, false)
               ? -1
               : renameat(AT_FDCWD, from, AT_FDCWD, to);
}
