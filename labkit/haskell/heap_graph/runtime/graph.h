/* The live heap as a graph. Nothing here calls malloc or stdio, whose locks a fork may have cut. */
#pragma once

#include "Rts.h"

/* The root is node 0, and a node's holder has a lower number than it. The width limits the heap to 32 GiB. */
typedef uint32_t Node;
#define MOST_HEAP_BYTES ((StgWord)32 << 30)

/* The field of an edge is the position of a constructor's pointer, and 0 for other closures. */
#define LAST_FIELD 255

/* An info table. Those of one `shape` are the same constructor, or all thunks, and so on. */
typedef struct {
    const StgInfoTable *pointer;
    uint32_t shape;
    uint8_t slice_unit; /* of a Text or ByteString: the bytes in each unit of its length */
    bool is_thunk, is_frame;
    StgWord closures, words;
} Code;

/* A pointer to a node from one that is not its holder. */
typedef struct {
    Node source, target;
    uint8_t field;
} Edge;

typedef struct {
    StgWord heap_start, heap_end;
    Node nodes;
    uint32_t edge_count, code_count;
    uint32_t *code, *words;
    Node *holder;
    uint8_t *field;
    /* The words that a pinned array's block wastes, a slice's bytes, or the place in the heap of a
     * frame, a stack, a thread or a thunk. */
    uint32_t *extra;
    Edge *edges;
    Code *codes; /* from 1, since the root has none */
} Graph;

typedef void OnValue(const StgClosure *value, uint32_t code);

/* Zeroed memory that costs nothing until it is touched. The process exits if there is none. */
void *heap_reserve(size_t bytes);
void heap_release(void *memory);
void heap_release_all(void);

/* All threads must be stopped. `on_value` sees each constructor that has no pointers. */
void heap_walk(Graph *graph, bool follows_major_collection, OnValue *on_value);

void heap_count_value(const StgClosure *value, uint32_t code);

/* The lines of a snapshot, which `snapshot.py` describes. */
void heap_open_lines(int file);
void heap_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
void heap_flush_lines(void);
StgWord heap_code_address(const StgInfoTable *pointer);
void heap_write_groups(const Graph *graph);
void heap_write_values(const Graph *graph);

static inline StgWord heap_mix(StgWord key) { return key * 0x9E3779B97F4A7C15u >> 32; }
