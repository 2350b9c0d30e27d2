/* Records the live heap at fixed points of a program, without touching its source.
 *
 * Link with --wrap=calcNeeded, which picks the generation to collect, and --wrap=initHeapProfiling.
 *   LABKIT_POINTS         the file to write, and the stem of any heap profile; else this is idle
 *   LABKIT_FORCE_POINTS   if set, some collections are made major, picked by their number alone
 * Every major collection that the program asks for is a point too.
 */
#include "Rts.h"
#include <stdio.h>
#include <stdlib.h>

#define POINTS_PER_DOUBLING 8

extern RtsConfig runtime_config __asm__("rtsConfig") __attribute__((weak));
uint32_t __real_calcNeeded(bool force_major, StgWord *blocks_needed) __attribute__((weak));
void heapCensus(Time) __attribute__((weak));
void __real_initHeapProfiling(void) __attribute__((weak));

size_t intern_table_bytes(void) __attribute__((weak));
void census_begin(void) __attribute__((weak));
void census_write(FILE *file) __attribute__((weak));

static char *path;
static FILE *file;
static bool forces_points, is_point;
static StgWord collections;

__attribute__((constructor)) static void open_file(void) {
    path = getenv("LABKIT_POINTS");
    forces_points = getenv("LABKIT_FORCE_POINTS") != NULL;
    if (path && !(file = fopen(path, "we"))) {
        perror(path);
        exit(2);
    }
    unsetenv("LABKIT_POINTS"); /* a child that is this same program must not write it too */
}

/* Each of the first few collections, then ever fewer, so that any length of run gets its share. */
static bool is_due(StgWord collection) {
    StgWord spacing = 1;
    while (collection / spacing >= 2 * POINTS_PER_DOUBLING) spacing *= 2;
    return collection % spacing == 0;
}

static void after_collection(const struct GCDetails_ *details) {
    if (!is_point) return;
    size_t tables = intern_table_bytes ? intern_table_bytes() : 0;
    fprintf(file, "point\t%lu\t%lu\t%zu\n", collections, details->live_bytes, tables);
    if (census_write) census_write(file);
    fflush(file);
    /* The sample's time is the collection's number, so that variants can be matched. */
    if (RtsFlags.ProfFlags.doHeapProfile) heapCensus(SecondsToTime(collections));
}

/* The runtime would write the profile into the working folder, which may be the user's. */
void __wrap_initHeapProfiling(void) {
    char *name = prog_name;
    if (path) prog_name = path;
    __real_initHeapProfiling();
    prog_name = name;
}

uint32_t __wrap_calcNeeded(bool force_major, StgWord *blocks_needed) {
    if (!file || blocks_needed) /* the latter is the collector sizing its nursery */
        return __real_calcNeeded(force_major, blocks_needed);
    runtime_config.gcDoneHook = after_collection;
    collections++;
    is_point = force_major || (forces_points && is_due(collections));
    if (census_begin) census_begin();
    return __real_calcNeeded(is_point, blocks_needed);
}
