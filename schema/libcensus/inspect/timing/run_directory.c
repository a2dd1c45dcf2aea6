#include "schema/libcensus/inspect/timing/run_directory.h"

#include <dirent.h>
#include <fcntl.h>

#include "linkstamp/base/path.h"

bool run_file_write(const char *directory, const char *name, const json_t *content)
{
    AUTO_FREE char *path = format("%s/%s", directory, name);
    AUTO_FREE char *draft = format("%s.draft", path);
    AUTO_FREE char *text = must(json_dumps(content, JSON_COMPACT));
    int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    bool is_written = write_all(fd, span_of(text));
    return close(fd) == 0 && is_written && rename(draft, path) == 0;
}

json_t *run_file_read(const char *directory, const char *name)
{
    AUTO_FREE char *path = format("%s/%s", directory, name);
    return json_load_file(path, 0, NULL);
}

void run_files_list(const char *directory, const char *suffix, struct strings *stems)
{
    DIR *stream = opendir(directory);
    for (const struct dirent *entry; stream && (entry = readdir(stream));) {
        struct span name = span_of(entry->d_name);
        if (name.data[0] != '.' && span_ends_with(name, span_of(suffix)))
            strings_add(stems, span_head(name, name.size - span_of(suffix).size));
    }
    if (stream)
        closedir(stream);
    strings_sort_unique(stems);
}

json_t *run_reports_read(const char *directory, const char *suffix)
{
    const char *suffixes[] = {suffix, FINAL_SUFFIX, RUNNING_SUFFIX};
    AUTO(strings_release) struct strings recorders = {0};
    run_files_list(directory, RUNNING_SUFFIX, &recorders);
    run_files_list(directory, FINAL_SUFFIX, &recorders);
    json_t *reports = must(json_array());
    for (size_t i = 0; i < recorders.count; i++) {
        json_t *report = NULL;
        for (size_t choice = 0; !report && choice < COUNT_OF(suffixes); choice++) {
            AUTO_FREE char *name = format("%s%s", recorders.items[i], suffixes[choice]);
            report = run_file_read(directory, name);
            if (report && choice + 1 == COUNT_OF(suffixes))
                json_object_set_new(report, "is_stale", json_true());
        }
        json_array_append_new(reports, report);
    }
    return reports;
}
