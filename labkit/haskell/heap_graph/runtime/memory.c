/* Memory for the walker, straight from the kernel. */
#include "graph.h"
#include <sys/mman.h>
#include <unistd.h>

#define MOST_REGIONS 64
#define WORTH_HUGE_PAGES ((size_t)256 << 20)
#define NO_MEMORY 3

static struct {
    void *start;
    size_t bytes;
} regions[MOST_REGIONS];

void *heap_reserve(size_t bytes) {
    int free_slot = 0, flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    while (free_slot < MOST_REGIONS && regions[free_slot].start) free_slot++;
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (start == MAP_FAILED || free_slot == MOST_REGIONS) _exit(NO_MEMORY);
    if (bytes >= WORTH_HUGE_PAGES) madvise(start, bytes, MADV_HUGEPAGE);
    regions[free_slot].start = start;
    regions[free_slot].bytes = bytes;
    return start;
}

void heap_release(void *memory) {
    for (int slot = 0; slot < MOST_REGIONS; slot++)
        if (memory && regions[slot].start == memory) {
            munmap(memory, regions[slot].bytes);
            regions[slot].start = NULL;
        }
}

void heap_release_all(void) {
    for (int slot = 0; slot < MOST_REGIONS; slot++) heap_release(regions[slot].start);
}
