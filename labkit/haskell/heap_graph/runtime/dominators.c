/* Finds each node's dominator: the nearest node without which it would be garbage.
 *
 * This is Semi-NCA (Georgiadis, "Linear-Time Algorithms for Dominators and Related Problems",
 * 2005). Its second pass is quadratic on a long list whose elements are shared, so that pass
 * climbs by the jump pointers of Myers's "An Applicative Random-Access Stack" (1983).
 */
#include "graph.h"

static Node least(Node one, Node other) { return one < other ? one : other; }

/* Among `node` and its ancestors that are numbered above `limit`. Halves the path as it goes. */
static Node lowest_semidominator(Node node, Node limit, Node *ancestor, Node *lowest) {
    if (node <= limit) return node;
    Node found = limit;
    for (; node > limit; node = ancestor[node]) {
        Node above = ancestor[node];
        if (above > limit) {
            lowest[node] = least(lowest[node], lowest[above]);
            ancestor[node] = ancestor[above];
        }
        found = least(found, lowest[node]);
    }
    return found;
}

/* Each takes the place of its node's first edge. */
static Node *find_semidominators(Graph *graph, Node *ancestor, Node *lowest) {
    Node *semidominator = graph->first_edge;
    for (Node node = graph->nodes - 1; node; node--) {
        Node found = ancestor[node] = graph->parent[node];
        for (uint32_t each = graph->first_edge[node]; each;) {
            Edge *edge = &graph->edges[each];
            found = least(found, lowest_semidominator(edge->source, node, ancestor, lowest));
            each = edge->link;
            edge->link = node;
        }
        semidominator[node] = lowest[node] = found;
    }
    return semidominator;
}

void heap_find_dominators(Graph *graph) {
    Node *depth = heap_reserve(graph->nodes * sizeof(Node));
    Node *jump = heap_reserve(graph->nodes * sizeof(Node));
    Node *semidominator = find_semidominators(graph, depth, jump), *dominator = graph->parent;
    for (Node node = 1; node < graph->nodes; node++) {
        Node above = dominator[node], bound = semidominator[node];
        while (above > bound) above = jump[above] > bound ? jump[above] : dominator[above];
        if (above != dominator[node]) {
            graph->edges[graph->edge_count++] = (Edge){dominator[node], node, graph->field[node]};
            graph->field[node] = SHARED;
            dominator[node] = above;
        }
        Node far = jump[above];
        bool is_even = depth[above] - depth[far] == depth[far] - depth[jump[far]];
        jump[node] = is_even ? jump[far] : above;
        depth[node] = depth[above] + 1;
    }
    heap_release(depth);
    heap_release(jump);
    heap_release(graph->first_edge);
}
