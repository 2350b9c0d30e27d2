/* Takes one snapshot in a forked child, so that the program goes on, and survives any fault here. */
#define _GNU_SOURCE
#include "snapshot.h"
#include "graph.h"
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define CLOSE_RANGE 436 /* old headers lack this system call */
#define PAGE_BYTES 4096

extern const StgWord heap_bounds[2] __asm__("mblock_address_space") __attribute__((weak));

double heap_clock_s(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

StgWord heap_resident_bytes(StgWord *anonymous) {
    char text[128] = {0};
    StgWord resident = 0, from_files = 0;
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (read(file, text, sizeof text - 1) > 0) sscanf(text, "%*u %lu %lu", &resident, &from_files);
    if (file >= 0) close(file);
    *anonymous = (resident - from_files) * PAGE_BYTES;
    return resident * PAGE_BYTES;
}

/* With what the runtime has given back, but the kernel has not yet taken. */
static StgWord resident_heap_bytes(void) {
    unsigned char is_resident[MBLOCK_SIZE / PAGE_BYTES];
    StgWord pages = 0;
    for (StgWord block = 0, found = 1; found || block < peak_mblocks_allocated; block++) {
        if (mincore((char *)heap_bounds[0] + block * MBLOCK_SIZE, MBLOCK_SIZE, is_resident)) break;
        found = 0;
        for (size_t each = 0; each < sizeof is_resident; each++) found += is_resident[each] & 1;
        pages += found;
    }
    return pages * PAGE_BYTES;
}

/* The program's pipes, sockets and locks must close when it closes them. */
static void stand_apart(void) {
    if (syscall(CLOSE_RANGE, 0, ~0u, 0))
        for (int file = 0; file < 65536; file++) close(file);
    int file = open("/proc/self/oom_score_adj", O_WRONLY);
    if (write(file, "1000", 4) > 0) close(file);
}

static void take_snapshot(const char *path, Moment moment, Outcome *outcome) {
    stand_apart();
    StgWord anonymous, in_heap = resident_heap_bytes(), words = 0;
    StgWord resident = heap_resident_bytes(&anonymous);
    prctl(PR_SET_DUMPABLE, 0);
    heap_open_lines(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600));
    Graph graph;
    heap_walk(&graph, moment.live_bytes, heap_count_value);
    for (uint32_t code = 1; code < graph.code_count; code++) words += graph.codes[code].words;
    heap_write_groups(&graph);
    heap_write_values(&graph);
    *outcome = (Outcome){words * sizeof(StgWord), heap_clock_s(CLOCK_PROCESS_CPUTIME_ID)};
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    StgWord most_resident = usage.ru_maxrss * 1024;
    /* In whole microseconds, since the program's locale may write a decimal comma. */
    heap_line("moment\t%.0f\t%.0f\t%.0f\t%d\t%lu\t%lu\t%lu\t%lu\t%lu\t%lu\t%lu",
              1e6 * moment.elapsed_s, 1e6 * moment.mutator_s, 1e6 * outcome->cost_s,
              moment.is_asked_for, moment.allocated_bytes, outcome->walked_bytes,
              moment.live_bytes, mblocks_allocated * MBLOCK_SIZE, in_heap,
              anonymous > in_heap ? anonymous - in_heap : 0,
              most_resident > resident ? most_resident - resident : 0);
    heap_flush_lines();
}

/* The child sends no SIGCHLD and runs no fork handler, so the program cannot notice it. */
pid_t heap_start_snapshot(const char *path, Moment moment, Outcome *shared) {
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t child = syscall(SYS_clone, 0, NULL, NULL, NULL, 0);
    if (!child) {
        take_snapshot(path, moment, shared);
        _exit(0);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return child;
}
