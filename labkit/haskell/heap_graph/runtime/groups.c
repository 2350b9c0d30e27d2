/* Sums the tree of holders into a small tree of groups, and writes that.
 *
 * A group is all closures of one shape that hang from one field of another group. Where a path
 * repeats itself, as in a list, a tree or a chain of thunks, it folds back into the earlier group.
 */
#include "graph.h"

#define MOST_GROUPS (1 << 17)
#define DEEPEST_GROUP 64
#define STEP_SLOTS (1 << 19)
#define TALLY_SLOTS (1 << 17)
#define MOST_CALLERS 32
#define LONGEST_LABEL 80
/* As parts of the heap: the smallest group that is kept apart, and the smallest tally written. */
#define GROUP_PARTS 2000
#define TALLY_PARTS 50000

typedef struct {
    uint32_t parent, shape, depth;
    uint8_t field;
    /* Of the closures by which it is entered from its parent: how many, and which holds most. */
    StgWord entries, entered_words;
    Node largest;
    StgWord total_words, closures, words, chained_words;
    uint32_t longest_chain, kept_as;
} Group;

typedef struct {
    StgWord key;
    uint32_t group;
} Step;

typedef struct {
    StgWord key, count, words, extra;
} Tally;

static const Graph *graph;
static Group *groups;
static uint32_t group_count, step_count, tally_count;
static Step *steps;
static Tally *tallies;
/* By node: the words that it holds, its group, and how many thunks are on its path. */
static uint32_t *held, *group_of, *chain;

static const Code *code_of(Node node) { return &graph->codes[graph->code[node]]; }

static StgWord address_of(Node node) { return heap_code_address(code_of(node)->pointer); }

static void *place_of(Node node) { return (StgPtr)graph->heap_start + graph->extra[node]; }

static uint32_t earlier_or_new_group(uint32_t from, uint32_t shape, uint8_t field) {
    for (uint32_t each = from; each; each = groups[each].parent) {
        const Group *earlier = &groups[each];
        bool is_same_step = earlier->field == field && earlier->shape == shape;
        if (is_same_step && groups[earlier->parent].shape == groups[from].shape) return each;
    }
    if (group_count == MOST_GROUPS || groups[from].depth == DEEPEST_GROUP) return from;
    groups[group_count] = (Group){from, shape, groups[from].depth + 1, field, .largest = 0};
    return group_count++;
}

static uint32_t next_group(uint32_t from, uint32_t shape, uint8_t field) {
    StgWord key = (StgWord)from << 40 | (StgWord)shape << 8 | field, slot = heap_mix(key);
    for (; steps[slot % STEP_SLOTS].key; slot++)
        if (steps[slot % STEP_SLOTS].key == key) return steps[slot % STEP_SLOTS].group;
    if (step_count == STEP_SLOTS / 2) return from;
    step_count++;
    steps[slot % STEP_SLOTS] = (Step){key, earlier_or_new_group(from, shape, field)};
    return steps[slot % STEP_SLOTS].group;
}

/* A group gets children only once it is large, which bounds their number. */
static uint32_t choose_group(Node node) {
    Node above = graph->holder[node];
    uint32_t from = group_of[above], shape = code_of(node)->shape;
    bool is_small = from && groups[from].entered_words < held[0] / GROUP_PARTS;
    if (is_small || shape == groups[from].shape || code_of(above)->shape != groups[from].shape)
        return from;
    uint32_t chosen = next_group(from, shape, graph->field[node]);
    Group *group = &groups[chosen];
    if (group->parent == from && chosen != from) {
        group->entries++;
        group->entered_words += held[node];
        if (!group->largest || held[node] > held[group->largest]) group->largest = node;
    }
    return chosen;
}

static void assign_groups(void) {
    for (Node node = graph->nodes - 1; node; node--) {
        held[node] += graph->words[node];
        held[graph->holder[node]] += held[node];
    }
    group_count = 1;
    for (Node node = 1; node < graph->nodes; node++) {
        group_of[node] = choose_group(node);
        chain[node] = chain[graph->holder[node]] + code_of(node)->is_thunk;
        groups[group_of[node]].total_words += graph->words[node];
    }
    for (uint32_t each = group_count - 1; each; each--)
        groups[groups[each].parent].total_words += groups[each].total_words;
    for (uint32_t each = 1; each < group_count; each++) {
        bool is_kept = groups[each].total_words >= held[0] / GROUP_PARTS;
        groups[each].kept_as = is_kept ? each : groups[groups[each].parent].kept_as;
    }
}

static uint32_t kept_group(Node node) { return groups[group_of[node]].kept_as; }

static void tally(StgWord key, StgWord words, StgWord extra) {
    StgWord slot = heap_mix(key);
    while (tallies[slot % TALLY_SLOTS].count && tallies[slot % TALLY_SLOTS].key != key) slot++;
    Tally *entry = &tallies[slot % TALLY_SLOTS];
    if (!entry->count && tally_count == TALLY_SLOTS / 2) return;
    tally_count += !entry->count;
    *entry = (Tally){key, entry->count + 1, entry->words + words, entry->extra + extra};
}

static void start_tallies(void) {
    heap_release(tallies);
    tallies = heap_reserve(TALLY_SLOTS * sizeof *tallies);
    tally_count = 0;
}

static void tally_contents(void) {
    start_tallies();
    for (Node node = 1; node < graph->nodes; node++) {
        Group *group = &groups[kept_group(node)];
        const Code *code = code_of(node);
        group->closures += code->shape == group->shape;
        group->words += graph->words[node];
        group->chained_words += (StgWord)graph->words[node] * chain[node];
        if (chain[node] > group->longest_chain) group->longest_chain = chain[node];
        bool is_array = code->pointer == &stg_ARR_WORDS_info;
        StgWord extra = is_array ? sizeof(StgWord) * graph->extra[node]
                        : code->slice_unit ? graph->extra[node] : 0;
        tally((StgWord)kept_group(node) << 32 | graph->code[node], graph->words[node], extra);
    }
}

static void write_caller(uint32_t group, const StgClosure *code) {
    heap_line("caller\t%u\t%lu", group, heap_code_address(code->header.info));
}

/* The function that it is about to enter, and the frames under it, as far as the end of its chunk of stack. */
static void write_callers(uint32_t group, Node frame) {
    if (code_of(graph->holder[frame])->pointer != &stg_STACK_info) return;
    const StgStack *stack = place_of(graph->holder[frame]);
    StgPtr place = place_of(frame);
    if (get_itbl((StgClosure *)place)->type == RET_FUN)
        write_caller(group, UNTAG_CLOSURE(((StgRetFun *)place)->fun));
    for (int count = 0; count < MOST_CALLERS; count++) {
        place += stack_frame_sizeW((StgClosure *)place);
        if (place >= stack->stack + stack->stack_size) return;
        write_caller(group, (StgClosure *)place);
    }
}

/* A library's thunk has no source, but the function that it is going to call may have. */
static void write_functions(uint32_t group, const StgThunk *thunk) {
    const StgInfoTable *info = get_itbl((const StgClosure *)thunk);
    for (StgWord each = 0; info->type <= THUNK_0_2 && each < info->layout.payload.ptrs; each++) {
        const StgClosure *variable = UNTAG_CLOSURE(thunk->payload[each]);
        StgHalfWord type = get_itbl(variable)->type;
        if (type >= FUN && type <= FUN_STATIC) write_caller(group, variable);
    }
}

static void write_label(uint32_t group STG_UNUSED, const StgTSO *thread STG_UNUSED) {
#if GHC_VERSION >= 906
    if (!thread->label) return;
    char text[LONGEST_LABEL + 1] = {0};
    const unsigned char *label = (const unsigned char *)thread->label->payload;
    for (StgWord each = 0; each < thread->label->bytes && each < LONGEST_LABEL; each++)
        text[each] = label[each] < ' ' ? ' ' : label[each];
    heap_line("label\t%u\t%s", group, text);
#endif
}

static void write_group(uint32_t number) {
    const Group *group = &groups[number];
    Node largest = group->largest, above = graph->holder[largest];
    uint32_t longest = group->longest_chain;
    heap_line("group\t%u\t%u\t%u\t%lu\t%lu\t%lu\t%lu\t%lu\t%u\t%u\t%lu", number, group->parent,
              group->field, address_of(largest), address_of(above), group->entries, group->closures,
              sizeof(StgWord) * group->words, chain[above], longest,
              group->words ? group->chained_words / group->words : 0);
    if (code_of(largest)->is_frame) write_callers(number, largest);
    if (code_of(largest)->is_thunk) write_functions(number, place_of(largest));
    if (code_of(largest)->pointer == &stg_TSO_info) write_label(number, place_of(largest));
}

static void write_contents(void) {
    for (const Tally *each = tallies; each < tallies + TALLY_SLOTS; each++) {
        if (!each->count || (!each->extra && each->words < held[0] / TALLY_PARTS)) continue;
        heap_line("content\t%lu\t%lu\t%lu\t%lu\t%lu", each->key >> 32,
                  heap_code_address(graph->codes[(uint32_t)each->key].pointer), each->count,
                  sizeof(StgWord) * each->words, each->extra);
    }
}

/* Who else refers to each group. The key has two groups, a code and a field. */
static void write_referrers(void) {
    start_tallies();
    for (const Edge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++) {
        Node target = edge->target;
        StgWord group = group_of[target], source = kept_group(edge->source);
        if (groups[group].kept_as != group || group == source) continue;
        StgWord key = group << 47 | source << 30 | (StgWord)graph->code[edge->source] << 8;
        tally(key | edge->field, held[target], 0);
    }
    for (const Tally *each = tallies; each < tallies + TALLY_SLOTS; each++) {
        if (!each->count || each->words < held[0] / GROUP_PARTS) continue;
        const Code *code = &graph->codes[each->key >> 8 & ((1 << 22) - 1)];
        heap_line("referrer\t%lu\t%lu\t%lu\t%lu\t%lu", each->key >> 47,
                  each->key >> 30 & (MOST_GROUPS - 1), heap_code_address(code->pointer),
                  each->key & 255, sizeof(StgWord) * each->words);
    }
}

void heap_write_groups(const Graph *walked) {
    graph = walked;
    groups = heap_reserve(MOST_GROUPS * sizeof *groups);
    steps = heap_reserve(STEP_SLOTS * sizeof *steps);
    held = heap_reserve(graph->nodes * sizeof *held);
    group_of = heap_reserve(graph->nodes * sizeof *group_of);
    chain = heap_reserve(graph->nodes * sizeof *chain);
    assign_groups();
    tally_contents();
    for (uint32_t each = 0; each < group_count; each++)
        if (groups[each].kept_as == each) write_group(each);
    write_contents();
    write_referrers();
    for (const Code *code = graph->codes + 1; code < graph->codes + graph->code_count; code++)
        if (code->words && code->words >= held[0] / TALLY_PARTS)
            heap_line("site\t%lu\t%lu\t%lu", heap_code_address(code->pointer), code->closures,
                      sizeof(StgWord) * code->words);
}
