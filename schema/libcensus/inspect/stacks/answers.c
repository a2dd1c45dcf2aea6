#include "schema/libcensus/inspect/stacks/answers.h"

#include <string.h>

#include "schema/libcensus/inspect/stacks/merged_json.h"
#include "schema/libcensus/inspect/stacks/proc_files.h"

/* A line is: the mark, the node, the sender's pid, and a piece of JSON between bars; or "end". */
#define MARK "libcensus-stacks "

enum {
    PIECE_SIZE = 700,
    ANSWER_SIZE_MAX = 64 << 20,
};

struct sender {
    char *text;
    size_t size;
};

static void send_line(const char *before, struct span text, const char *after)
{
    printf(MARK "%s %d %s%.*s%s\n", proc_host(), getpid(), before, SPAN_ARGUMENTS(text), after);
    fflush(stdout);
}

void answer_begin(void)
{
    send_line("|", NO_SPAN, "|");
}

void answer_send(struct merged *merged)
{
    json_auto_t *whole = merged_to_json(merged);
    AUTO_FREE char *text = must(json_dumps(whole, JSON_COMPACT | JSON_ENSURE_ASCII));
    for (struct span rest = span_of(text); rest.size; rest = span_skip(rest, PIECE_SIZE))
        send_line("|", span_head(rest, PIECE_SIZE), "|");
    send_line("end", NO_SPAN, "");
}

static void add_piece(struct sender *sender, struct span piece)
{
    const char *last_bar = memrchr(piece.data, '|', piece.size);
    piece = span_skip(span_head(piece, (size_t)(last_bar - piece.data)), 1);
    if (!piece.size || sender->size > ANSWER_SIZE_MAX)
        return;
    sender->text = must(realloc(sender->text, sender->size + piece.size));
    memcpy(sender->text + sender->size, piece.data, piece.size);
    sender->size += piece.size;
}

bool answers_take_line(struct answers *answers, struct span line)
{
    if (!span_contains(line, SPAN(MARK)))
        return false;
    struct span rest = span_skip(line, span_search(line, SPAN(MARK)) + SPAN(MARK).size);
    struct span name = span_take_until(&rest, ' ');
    struct span pid = span_take_until(&rest, ' ');
    if (!rest.size)
        return false;
    bool is_new;
    struct node_answer *node = map_get(&answers->nodes, name, sizeof *node, &is_new);
    if (is_new)
        node->name = span_to_string(name);
    struct span key = {name.data, name.size + 1 + pid.size};
    struct sender *sender = map_get(&answers->senders, key, sizeof *sender, &is_new);
    if (rest.data[0] == '|') {
        add_piece(sender, rest);
        return true;
    }
    if (!node->is_merged)
        node->is_merged =
            merged_add_json(answers->merged, (struct span){sender->text, sender->size});
    free(sender->text);
    *sender = (struct sender){NULL, 0};
    return true;
}

void answers_release(struct answers *answers)
{
    for (size_t i = 0; i < answers->senders.count; i++)
        free(((struct sender *)answers->senders.values[i])->text);
    for (size_t i = 0; i < answers->nodes.count; i++)
        free(((struct node_answer *)answers->nodes.values[i])->name);
    map_release(&answers->senders);
    map_release(&answers->nodes);
}
