/* Taking one snapshot of the heap, in a process of its own. */
#pragma once

#include "Rts.h"
#include <sys/types.h>

/* `live_bytes` is the runtime's own count, which only a major collection gives; else it is 0. */
typedef struct {
    double elapsed_s, mutator_s;
    StgWord allocated_bytes, live_bytes;
    bool is_asked_for;
} Moment;

/* Where the child leaves what the choice of the next moment needs. */
typedef struct {
    StgWord walked_bytes;
    double cost_s;
} Outcome;

/* All threads must be stopped. Returns at once, with the child to wait for under __WCLONE. */
pid_t heap_start_snapshot(const char *path, Moment moment, Outcome *shared);

double heap_clock_s(clockid_t clock);

/* The resident bytes of this process, and how many of those come from no file. */
StgWord heap_resident_bytes(StgWord *anonymous);
