/* Counts live one-word constructors by name and value at each of points.c's points.
 *
 * It takes the place of intern.c and shares nothing. The heap's walker finds the closures, and the
 * wrapper of evacuate() only counts the collector's work.
 *   LABKIT_CENSUS_EDGES  ascending values, separated by spaces, at which each bin starts
 */
#include "closures.h"
#include "graph.h"
#include <stdio.h>
#include <stdlib.h>

#define SLOTS 65536
#define MOST_EDGES 63

/* The runtime's private names are weak, so that a link that lacks them can be explained. */
extern const StgWord heap_bounds[2] __asm__("mblock_address_space") __attribute__((weak));
void __real_evacuate(StgClosure **) __attribute__((weak));
void __real_evacuate1(StgClosure **) __attribute__((weak));

static inline bool is_in_heap(const void *closure) {
    return (StgWord)closure >= heap_bounds[0] && (StgWord)closure < heap_bounds[1];
}

static inline bool would_be_copied(const void *closure) {
    const int kept = BF_EVACUATED | BF_LARGE | BF_MARKED | BF_COMPACT | BF_NONMOVING;
    return is_in_heap(closure) && !(Bdescr((StgPtr)closure)->flags & kept);
}

/* An evaluated thunk, which points to its value. */
static inline bool is_indirection(const StgInfoTable *info) {
    return info == &stg_BLACKHOLE_info || info == &stg_IND_info;
}

typedef struct {
    const StgInfoTable *info;
    Bounds type;
    StgWord closures[MOST_EDGES + 1];
} Tally;

static Tally *slots[SLOTS], *tallies[SLOTS];
static size_t tally_count, edge_count;
static StgInt edges[MOST_EDGES];
static StgWord visits, copies;

static void refuse(const char *reason) {
    fprintf(stderr, "The census cannot work: %s.\n", reason);
    exit(2);
}

__attribute__((constructor)) static void read_edges(void) {
    if (why_unreachable()) refuse(why_unreachable());
    if (!heap_bounds) refuse("this runtime was built without a large address space");
    char *text = getenv("LABKIT_CENSUS_EDGES");
    while (text && *text && edge_count < MOST_EDGES) edges[edge_count++] = strtol(text, &text, 10);
}

static Tally *tally_for(const StgInfoTable *info) {
    size_t slot = (StgWord)info / 32 % SLOTS;
    while (slots[slot] && slots[slot]->info != info) slot = (slot + 1) % SLOTS;
    if (slots[slot]) return slots[slot];
    Tally *tally = calloc(1, sizeof *tally);
    if (!tally || tally_count == SLOTS - 1) refuse("there are too many constructors");
    tally->info = info;
    tally->type = payload_bounds(info);
    return slots[slot] = tallies[tally_count++] = tally;
}

static void count(const StgClosure *found, uint32_t code STG_UNUSED) {
    const Small *closure = (const Small *)found;
    if (!is_one_word(closure->info)) return;
    Tally *tally = tally_for(closure->info);
    StgWord lowest = tally->type.lowest;
    StgInt value = (((StgWord)closure->payload - lowest) & payload_mask(tally->type)) + lowest;
    size_t bin = 0;
    while (bin < edge_count && value >= edges[bin]) bin++;
    tally->closures[bin]++;
}

static void visit(StgClosure *pointer) {
    visits++;
    for (;;) {
        const StgClosure *closure = UNTAG_CLOSURE(pointer);
        if (!would_be_copied(closure)) return;
        const StgInfoTable *info = info_of(closure);
        if (IS_FORWARDING_PTR(info)) return;
        if (!is_indirection(info)) {
            copies++;
            return;
        }
        pointer = ((const StgInd *)closure)->indirectee;
    }
}

void __wrap_evacuate(StgClosure **field) {
    visit(*field);
    __real_evacuate(field);
}

void __wrap_evacuate1(StgClosure **field) {
    visit(*field);
    __real_evacuate1(field);
}

void census_begin(void) {
    if (oldest_gen->mark || RtsFlags.GcFlags.useNonmoving)
        refuse("it needs the copying collector. Leave out -c, -M, -w and --nonmoving-gc");
}

void census_write(FILE *file) {
    Graph graph;
    heap_walk(&graph, true, count);
    heap_release_all();
    fprintf(file, "work\t%lu\t%lu\n", visits, copies);
    for (size_t each = 0; each < tally_count; each++) {
        Tally *tally = tallies[each];
        for (size_t bin = 0; bin <= edge_count; bin++)
            if (tally->closures[bin])
                fprintf(file, "census\t%s\t%u\t%zu\t%lu\n", constructor_name(tally->info),
                        constructor_number(tally->info), bin, tally->closures[bin]);
        memset(tally->closures, 0, sizeof tally->closures);
    }
}
