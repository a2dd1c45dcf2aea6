#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* For a program whose main thread awaits its signals. */
static inline bool thread_start_without_signals(pthread_t *thread, void *(*function)(void *),
                                                void *argument)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool has_started = pthread_create(thread, NULL, function, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_started;
}
