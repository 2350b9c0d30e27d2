/* Counts the small values that equal an earlier one, which sharing would save.
 *
 * A value is a constructor with no pointers. Once the table is full, new values are not
 * remembered, so the count is then a lower bound.
 */
#include "graph.h"
#include <string.h>

#define SLOTS (1 << 20)
#define MOST_CODES (1 << 19)
#define LARGEST_WORDS 4

typedef struct {
    StgWord mask, repeats;
    uint32_t salt;
} Count;

static StgWord *fingerprints;
static Count *counts;
static size_t remembered;

/* A narrow payload leaves stale bytes in the rest of its word, and no info table gives its width. */
static StgWord payload_mask(const char *name) {
    const char *last = strrchr(name, '.');
    if (!last || !strstr(name, ":GHC.")) return UINT64_MAX;
    if (strstr(".I8# .W8#", last)) return UINT8_MAX;
    if (strstr(".I16# .W16#", last)) return UINT16_MAX;
    return strstr(".I32# .W32# .F# .C#", last) ? UINT32_MAX : UINT64_MAX;
}

static StgWord scrambled(StgWord word) {
    word = (word ^ word >> 31) * 0x9E3779B97F4A7C15u;
    return (word ^ word >> 29) * 0xBF58476D1CE4E5B9u;
}

static Count *count_of(const StgInfoTable *info, uint32_t code) {
    if (!counts) {
        counts = heap_reserve(MOST_CODES * sizeof *counts);
        fingerprints = heap_reserve(SLOTS * sizeof *fingerprints);
    }
    Count *count = &counts[code];
    if (count->mask) return count;
    const char *name = GET_CON_DESC(itbl_to_con_itbl(info));
    count->mask = name[strlen(name) - 1] == '#' ? payload_mask(name) : UINT64_MAX;
    for (; *name; name++) count->salt = heap_mix(count->salt + *name);
    return count;
}

void heap_count_value(const StgClosure *value, uint32_t code) {
    const StgInfoTable *info = get_itbl(value);
    if (info->layout.payload.nptrs > LARGEST_WORDS) return;
    Count *count = count_of(info, code);
    StgWord fingerprint = scrambled(count->salt);
    for (StgWord each = 0; each < info->layout.payload.nptrs; each++)
        fingerprint = scrambled(fingerprint ^ ((StgWord)value->payload[each] & count->mask));
    StgWord slot = fingerprint >> 40;
    while (fingerprints[slot % SLOTS] && fingerprints[slot % SLOTS] != fingerprint) slot++;
    if (fingerprints[slot % SLOTS]) {
        count->repeats++;
    } else if (remembered < SLOTS / 2) {
        fingerprints[slot % SLOTS] = fingerprint;
        remembered++;
    }
}

void heap_write_values(const Graph *graph) {
    for (uint32_t code = 1; counts && code < graph->code_count; code++) {
        const Code *entry = &graph->codes[code];
        if (counts[code].mask)
            heap_line("values\t%lu\t%lu\t%lu\t%lu", heap_code_address(entry->pointer), entry->closures,
                      counts[code].repeats, sizeof(StgWord) * entry->words / entry->closures);
    }
}
