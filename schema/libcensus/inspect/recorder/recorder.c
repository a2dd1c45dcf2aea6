#include "schema/libcensus/inspect/recorder/recorder.h"

#include "schema/libcensus/util/threads.h"

struct recorder recorder = {
    .lock = PTHREAD_MUTEX_INITIALIZER, .has_fewer = PTHREAD_COND_INITIALIZER, .epoch = 1};

bool recorder_start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    return thread_start_without_signals(&thread, function, argument) && pthread_detach(thread) == 0;
}
