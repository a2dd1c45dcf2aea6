#include "linkstamp/base/walk.h"

#include <fts.h>
#include <string.h>

#include "linkstamp/base/memory.h"

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool visit_entry(struct walker *walker, const FTSENT *entry, struct error *error)
{
    if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
        return walker->visit(walker->context, entry->fts_path, entry->fts_statp, error);
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR) {
        if (!walker->is_quiet)
            print_warning("passed over %s: %s", entry->fts_path, strerror(entry->fts_errno));
        walker->unreadable++;
    }
    bool is_followed = entry->fts_info == FTS_SL && walker->follows_links_to_files;
    AUTO_FREE char *real = is_followed ? realpath(entry->fts_path, NULL) : NULL;
    struct stat file;
    if (!real || stat(real, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    if (walker->note_link)
        walker->note_link(walker->context, entry->fts_path, entry->fts_statp, real);
    return walker->visit(walker->context, real, &file, error);
}

bool walk_tree(struct walker *walker, const char *path, struct error *error)
{
    AUTO_FREE char *real = realpath(path, NULL);
    FTS *tree = real && access(real, R_OK) == 0
                    ? fts_open((char *[]){real, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, compare_names)
                    : NULL;
    if (!tree)
        return FAIL(error, "cannot read %s: %m", path);
    bool goes_on = true;
    for (const FTSENT *entry; goes_on && (entry = fts_read(tree));)
        goes_on = visit_entry(walker, entry, error);
    fts_close(tree);
    return goes_on;
}
