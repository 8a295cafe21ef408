/* A test orders faults through a file that both map, which FAULT_ORDERS names;
 * tests/support/faults.py is the other end. One source file of a program includes this. */
#ifndef BLINDPICK_TESTS_FAULTS_ORDERS_H
#define BLINDPICK_TESTS_FAULTS_ORDERS_H

#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef enum {
    FAULT_NONE,
    FAULT_ALLOCATION,
    FAULT_DATABASE_CALL,  /* the call does nothing */
    FAULT_DATABASE_REPLY, /* the call does its work, and then reports failure */
    FAULT_DISK_WRITE,
    FAULT_DISK_SYNC,
    FAULT_RUN_WRITE,
    FAULT_FOLDER_WRITE
} Fault;

/* Calls of one kind are counted from 1, and those from `first` to `last` fail. */
typedef struct {
    _Atomic int64_t fault;
    _Atomic int64_t first;
    _Atomic int64_t last;
    _Atomic int64_t calls;
} Orders;

static Orders *orders;

__attribute__((constructor)) static void map_orders(void) {
    const char *const path = getenv("FAULT_ORDERS");
    const int file = path == NULL ? -1 : open(path, O_RDWR | O_CLOEXEC);
    orders = mmap(NULL, sizeof *orders, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (orders == MAP_FAILED) {
        abort();
    }
    close(file);
}

static bool fails(Fault fault) {
    if (orders == NULL || orders->fault != fault) {
        return false;
    }
    const int64_t call = ++orders->calls;
    return call >= orders->first && call <= orders->last;
}

#endif
