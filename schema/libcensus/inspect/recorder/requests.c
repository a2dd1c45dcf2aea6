#include "schema/libcensus/inspect/recorder/requests.h"

#include "audit/base/atomic.h"
#include "audit/base/ticks.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/inspect/recorder/modes.h"
#include "schema/libcensus/inspect/recorder/recorder.h"
#include "schema/libcensus/inspect/recorder/report.h"

enum {
    ROUND_MICROSECONDS = 400000,
    REQUESTS_SIZE_MAX = 64 << 20,
    REPORT_ROUNDS = 150,
};

static void reset(void)
{
    recorder.reset_at = ticks_now();
    recorder.epoch++;
    data_samples_reset();
    size_t i;
    json_t *process;
    json_array_foreach (recorder.ended, i, process) {
        json_array_clear(json_object_get(process, "rows"));
        json_array_clear(json_object_get(process, "data"));
        json_object_set_new(process, "is_before_reset", json_true());
    }
    for (i = 0; i < recorder.recording_count; i++) {
        struct timing_segment *segment = recorder.recordings[i]->segment;
        STORE(segment->epoch, recorder.epoch);
        for (uint32_t name = timing_last(&segment->name_count, TIMING_NAMES_MAX); name; name--)
            STORE(segment->names[name].unplaced_calls, 0);
        data_objects_reset(&recorder.recordings[i]->data);
    }
}

/* A recorder that starts late applies earlier rules, but has nothing to read or reset. */
static void obey(struct span line, bool is_earlier)
{
    if (span_starts_with(line, SPAN(READ_REQUEST)) && !is_earlier) {
        AUTO_FREE char *suffix = span_to_string(span_skip(line, SPAN(READ_REQUEST).size));
        recorder_report(suffix);
        return;
    }
    pthread_mutex_lock(&recorder.lock);
    if (span_starts_with(line, SPAN(RULE_REQUEST)))
        modes_add_rule(span_skip(line, SPAN(RULE_REQUEST).size));
    else if (span_equals(line, SPAN(RESET_REQUEST)) && !is_earlier)
        reset();
    pthread_mutex_unlock(&recorder.lock);
}

/* The file is opened anew each time, since only then does NFS show what another node has written.
 */
static void obey_new_lines(bool are_earlier)
{
    static size_t done;
    AUTO_FREE char *path = format("%s/" REQUESTS_FILE, recorder.directory);
    size_t size = 0;
    AUTO_FREE char *text = read_file(path, REQUESTS_SIZE_MAX, &size);
    struct span rest = span_skip((struct span){text, text ? size : 0}, done);
    while (span_index(rest, '\n') < rest.size) {
        struct span line = span_take_until(&rest, '\n');
        done += line.size + 1;
        obey(line, are_earlier);
    }
}

/* It changes whenever there is something new to name. */
static size_t count_sites(void)
{
    pthread_mutex_lock(&recorder.lock);
    size_t count = recorder.processes_seen * TIMING_SITES_MAX;
    for (size_t i = 0; i < recorder.recording_count; i++)
        count += LOAD(recorder.recordings[i]->segment->site_count);
    pthread_mutex_unlock(&recorder.lock);
    return count;
}

static void *follow(void *unused)
{
    bool has_trace = json_object_get(recorder.plan, "events") != NULL;
    size_t reported_sites = 0;
    for (unsigned round = 1; !LOAD(recorder.is_ending); round++) {
        usleep(ROUND_MICROSECONDS);
        obey_new_lines(false);
        if (!has_trace)
            continue;
        size_t sites = count_sites();
        if (sites != reported_sites || round % REPORT_ROUNDS == 0)
            recorder_report(RUNNING_SUFFIX); /* without the names, the events would be of no use */
        reported_sites = sites;
    }
    return unused;
}

bool requests_start(void)
{
    obey_new_lines(true);
    recorder_report(RUNNING_SUFFIX);
    return recorder_start_thread(follow, NULL);
}
