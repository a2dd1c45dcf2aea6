#include "linkstamp/cli/call_graph.h"

#include <string.h>

#include "linkstamp/base/text.h"

#define UNKNOWN_CALLER "(caller unknown)"
#define UNKNOWN_LIBRARY "(library unknown)"

struct edge {
    const char *caller;
    const char *function;
    const char *family; /* may be NULL */
    const char *library;
};

/* Those of one library stand together, and within them those of one function. */
struct graph {
    struct edge *edges;
    size_t count;
};

static const char *text_or(json_t *value, const char *otherwise)
{
    return json_is_string(value) ? json_string_value(value) : otherwise;
}

static void add_edges(struct graph *graph, json_t *functions, const char *library)
{
    size_t i;
    json_t *function;
    json_array_foreach (functions, i, function) {
        json_t *callers = json_object_get(function, "callers");
        for (size_t k = 0; k == 0 || k < json_array_size(callers); k++)
            *APPEND(graph->edges, graph->count) =
                (struct edge){text_or(json_array_get(callers, k), UNKNOWN_CALLER),
                              text_or(json_object_get(function, "name"), ""),
                              text_or(json_object_get(function, "family"), NULL), library};
    }
}

static void add_libraries(struct graph *graph, json_t *libraries)
{
    size_t i;
    json_t *library;
    json_array_foreach (libraries, i, library)
        add_edges(graph, json_object_get(library, "functions"),
                  text_or(json_object_get(library, "path"), UNKNOWN_LIBRARY));
}

static int compare_by_caller(const void *left, const void *right)
{
    const struct edge *a = left;
    const struct edge *b = right;
    int order = strcmp(a->caller, b->caller);
    return order ? order : strcmp(a->function, b->function);
}

static void print_line(const char *branches, const char *text)
{
    fputs(branches, stdout);
    text_print_visible(stdout, span_of(text));
    putchar('\n');
}

static void print_tree(struct graph *graph, const char *file)
{
    print_line("", file);
    if (graph->count == 0) {
        puts("Its stamp names no calls.");
        return;
    }
    qsort(graph->edges, graph->count, sizeof *graph->edges, compare_by_caller);
    const struct edge *last = &graph->edges[graph->count - 1];
    for (const struct edge *edge = graph->edges; edge <= last; edge++) {
        bool is_last_caller = strcmp(edge->caller, last->caller) == 0;
        if (edge == graph->edges || strcmp(edge->caller, edge[-1].caller) != 0)
            print_line(is_last_caller ? "└── " : "├── ", edge->caller);
        AUTO_FREE char *leaf =
            format("%s  (%s%s%s)", edge->function, edge->family ? edge->family : "",
                   edge->family ? ", " : "", span_basename(span_of(edge->library)).data);
        fputs(is_last_caller ? "    " : "│   ", stdout);
        print_line(edge == last || strcmp(edge->caller, edge[1].caller) != 0 ? "└── " : "├── ",
                   leaf);
    }
}

/* In quotes, with nothing that Graphviz would take for an escape or an entity. */
static void print_quoted(const char *text, const char *second_line)
{
    AUTO(buffer_release) struct buffer visible = {0};
    text_print_visible(buffer_open(&visible), span_of(text));
    if (second_line) {
        fputc('\n', visible.stream);
        text_print_visible(visible.stream, span_of(second_line));
    }
    putchar('"');
    for (const char *byte = buffer_span(&visible).data; *byte; byte++) {
        if (*byte == '\n' || *byte == '&')
            fputs(*byte == '&' ? "&amp;" : "\\n", stdout);
        else
            printf("%s%c", *byte == '"' || *byte == '\\' ? "\\" : "", *byte);
    }
    putchar('"');
}

static void print_dot(const struct graph *graph, const char *file)
{
    fputs("digraph ", stdout);
    print_quoted(file, NULL);
    puts(" {\n  rankdir=LR;");
    for (size_t i = 0; i < graph->count; i++) {
        const struct edge *edge = &graph->edges[i];
        if (i == 0 || edge->library != edge[-1].library) {
            printf("  subgraph cluster_%zu {\n    label=", i);
            print_quoted(edge->library, NULL);
            puts(";");
        }
        if (i == 0 || edge->function != edge[-1].function) {
            fputs("    ", stdout);
            print_quoted(edge->function, NULL);
            fputs(" [shape=box, label=", stdout);
            print_quoted(edge->function, edge->family);
            puts("];");
        }
        if (i + 1 == graph->count || edge->library != edge[1].library)
            puts("  }");
    }
    for (size_t i = 0; i < graph->count; i++) {
        fputs("  ", stdout);
        print_quoted(graph->edges[i].caller, NULL);
        fputs(" -> ", stdout);
        print_quoted(graph->edges[i].function, NULL);
        puts(";");
    }
    puts("}");
}

void call_graph_print(json_t *binary, bool as_dot)
{
    struct graph graph = {NULL, 0};
    add_libraries(&graph, json_object_get(binary, "archives"));
    add_libraries(&graph, json_object_get(binary, "shared_objects"));
    add_edges(&graph, json_object_get(binary, "other_functions"), UNKNOWN_LIBRARY);
    const char *file = text_or(json_object_get(binary, "file"), "");
    if (as_dot)
        print_dot(&graph, file);
    else
        print_tree(&graph, file);
    size_t i;
    json_t *note;
    json_array_foreach (json_object_get(binary, "unread"), i, note) {
        const char *text = text_or(note, "");
        if (strncmp(text, "callers", strlen("callers")) == 0 ||
            strncmp(text, "functions", strlen("functions")) == 0)
            print_line(as_dot ? "// unread " : "Unread ", text);
    }
    free(graph.edges);
}
